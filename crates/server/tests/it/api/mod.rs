mod access;
mod congress;
mod control;
mod events;
mod operating;
mod paging;
mod reading;
