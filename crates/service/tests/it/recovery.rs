use std::fs;

use ebbtide_store::Store;

use crate::support::*;

#[test]
fn a_snapshot_with_a_tail_a_damaged_one_and_none_all_give_the_same_page() {
    let mut events = community();
    let tail = events.split_off(events.len() - 500);
    let (folder, service) = serving([events, filler()].concat());
    drop(open(&folder));
    service.append(tail, &[]).unwrap();
    let expected = page(&service);
    assert_eq!(page(&open(&folder)), expected);

    let snapshot = folder.path().join("history.snapshot");
    let sound = fs::read(&snapshot).unwrap();
    fs::write(&snapshot, &sound[..sound.len() / 2]).unwrap();
    assert_eq!(page(&open(&folder)), expected);
    assert!(fs::read(&snapshot).unwrap().len() > sound.len(), "it was made again");

    fs::remove_file(&snapshot).unwrap();
    assert_eq!(page(&open(&folder)), expected);
}

#[test]
fn an_unreadable_model_gives_way_to_the_built_in_one() {
    let (folder, service) = serving(community());
    let expected = page(&service);
    service.store().publish_model(b"from another version").unwrap();

    let restarted = open(&folder);
    assert_eq!(restarted.status().unwrap().model, None);
    assert_eq!(page(&restarted), expected);
}

#[test]
fn a_backup_and_an_export_both_give_the_same_page() {
    let (_folder, service) = serving(community());
    service.train(&quick_training(), &|_| {}).unwrap();

    let backup = tempfile::tempdir().unwrap();
    service.store().back_up(backup.path()).unwrap();
    assert_eq!(page(&open(&backup)), page(&service));

    let copy = tempfile::tempdir().unwrap();
    let exported = service.store().export().unwrap().flat_map(|batch| batch.unwrap().events).collect();
    import(&Store::open(copy.path()).unwrap(), exported);
    let reimported = open(&copy);
    reimported.train(&quick_training(), &|_| {}).unwrap();
    assert_eq!(page(&reimported), page(&service));
}
