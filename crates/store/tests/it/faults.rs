use std::fs;
use std::path::Path;

use ebbtide_store::{Change, Store, StoreError};

use crate::support::*;

fn edit(path: &Path, change: impl FnOnce(&mut Vec<u8>)) {
    let mut bytes = fs::read(path).unwrap();
    change(&mut bytes);
    fs::write(path, bytes).unwrap();
}

#[test]
fn a_store_from_a_newer_version_is_refused_and_left_alone() {
    let (folder, store) = new_store();
    drop(store);
    let log = folder.path().join("events.db");
    // SQLite keeps `user_version` in bytes 60 to 63.
    edit(&log, |bytes| bytes[63] = 99);
    let before = fs::read(&log).unwrap();
    assert!(matches!(Store::open(folder.path()), Err(StoreError::Newer { found: 99, .. })));
    assert_eq!(fs::read(&log).unwrap(), before);
}

#[test]
fn a_flipped_bit_in_the_log_is_an_error_and_not_a_wrong_event() {
    let (folder, store) = new_store();
    store.append(vec![post("p", "bo")], &[]).unwrap();
    drop(store);
    edit(&folder.path().join("events.db"), |bytes| {
        let text = bytes.windows(7).position(|window| window == b"text of").unwrap();
        bytes[text] ^= 1;
    });
    assert!(matches!(Store::open(folder.path()).unwrap().read(0).next(), Some(Err(StoreError::Damaged(_)))));
}

#[test]
fn a_snapshot_that_is_damaged_missing_or_of_another_version_is_absent() {
    let (folder, store) = new_store();
    store.append(vec![post("p", "bo")], &[]).unwrap();
    assert!(store.save_snapshot("1", store.head().unwrap(), |out| out.write_all(b"fold")).unwrap());
    let load = |version| store.snapshot(version, 0).unwrap().map(|found| (found.bytes.to_vec(), found.position));
    assert_eq!(load("1"), Some((b"fold".to_vec(), 1)));
    assert_eq!(load("2"), None);

    let file = folder.path().join("history.snapshot");
    edit(&file, |bytes| bytes[0] ^= 1);
    assert_eq!(load("1"), None);
    fs::remove_file(file).unwrap();
    assert_eq!(load("1"), None);
}

#[test]
fn a_backup_taken_mid_import_restores_all_that_was_acknowledged() {
    let (_folder, store) = new_store();
    store.append(vec![post("p", "bo"), post("q", "bo"), delete("q")], &[Change::put("s", "cursor", "7")]).unwrap();
    store.publish_model(b"model").unwrap();
    let mut unfinished = store.import().unwrap();
    unfinished.add(many_posts(0..2000)).unwrap();

    let backup = tempfile::tempdir().unwrap();
    store.back_up(backup.path()).unwrap();
    assert!(store.back_up(backup.path()).unwrap_err().to_string().contains("empty folder"));

    let restored = Store::open(backup.path()).unwrap();
    assert_eq!(import(&restored, vec![post("q", "bo")]).erased, 1);
    assert_eq!(read(&restored, 0), [post("p", "bo")]);
    assert_eq!(restored.get("s", "cursor").unwrap().as_deref(), Some("7"));
    assert_eq!(restored.model().unwrap().as_deref(), Some(&b"model"[..]));
    assert!(backup.path().join("events.db-wal").exists(), "readers and writers still do not block each other");
}
