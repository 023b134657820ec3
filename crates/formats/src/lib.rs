//! Translates other programs' files and records into Ebbtide events.
