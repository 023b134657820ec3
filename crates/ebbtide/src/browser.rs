//! The user's web browser.

use std::env;

/// Opens an address that has also been printed, so nothing is lost if there is no browser.
pub fn open(address: &str) {
    // Without a display, the opener may pick a text browser that nobody sees, and use up a one-time link.
    let has_display = cfg!(any(windows, target_os = "macos"))
        || ["DISPLAY", "WAYLAND_DISPLAY", "WSL_DISTRO_NAME"].iter().any(|name| env::var_os(name).is_some());
    if has_display {
        _ = open::that_detached(address);
    }
}
