//! Stores as copies of one log, with a list standing for the cluster.

use std::sync::{Arc, Mutex};

use ebbtide_store::{Change, Store, StoreError, Upstream};
use tempfile::TempDir;

use crate::support::*;

#[derive(Default)]
struct List(Mutex<Vec<Vec<u8>>>);

impl Upstream for List {
    fn append(&self, store: &Store, update: &[u8]) -> Result<(), StoreError> {
        self.0.lock().unwrap().push(update.into());
        store.replica().apply(&[update], "place", "end")
    }

    fn publish_model(&self, store: &Store, model: &[u8]) -> Result<(), StoreError> {
        store.replica().install_model(model)
    }

    fn turn_to_train(&self) -> Result<Box<dyn Send>, StoreError> {
        Ok(Box::new(()))
    }
}

fn member() -> (TempDir, Store, Arc<List>) {
    let ((folder, store), list) = (new_store(), Arc::new(List::default()));
    store.replica().attach("nats://cluster.test", list.clone()).unwrap();
    (folder, store, list)
}

fn checkpoint(store: &Store) -> Vec<u8> {
    let mut bytes = Vec::new();
    store.replica().write_checkpoint(&mut bytes).unwrap();
    bytes
}

#[test]
fn appends_and_imports_reach_another_copy() {
    let (_folder, first, list) = member();
    let (_folder, second) = new_store();
    second.replica().restore(&checkpoint(&first)[..]).unwrap();
    first.append(vec![post("p", "bo")], &[Change::put("tokens", "t", "secret").owned_by("ana")]).unwrap();
    assert_eq!(import(&first, many_posts(0..1500)).new, 1500);

    second.replica().apply(&list.0.lock().unwrap(), "place", "end").unwrap();
    assert_eq!((read(&second, 0).len(), read(&second, 0)), (1501, read(&first, 0)));
    assert_eq!(second.get("tokens", "t").unwrap().as_deref(), Some("secret"));
    second.append(vec![forget("ana")], &[]).unwrap();
    second.scrub(u64::MAX).unwrap();
    assert_eq!(second.get("tokens", "t").unwrap(), None);
}

#[test]
fn a_copy_that_slept_through_erasures_learns_of_them_from_a_checkpoint() {
    let ((_a, awake), (_b, asleep)) = (new_store(), new_store());
    awake.append(vec![post("p1", "secret-bo"), post("p2", "cy")], &[Change::put("tokens", "revoked", "")]).unwrap();
    asleep.replica().restore(&checkpoint(&awake)[..]).unwrap();
    let read_to = asleep.head().unwrap().position;
    awake.append(vec![forget("secret-bo"), like("ana", "p2")], &[Change::remove("tokens", "revoked")]).unwrap();
    awake.scrub(u64::MAX).unwrap();

    asleep.replica().restore(&checkpoint(&awake)[..]).unwrap();
    assert!(!on_disk(&asleep).contains("secret-bo") && asleep.head().unwrap().scrubbed > read_to);
    assert_eq!(asleep.get("tokens", "revoked").unwrap(), None);
    assert_eq!(import(&asleep, vec![post("p1", "secret-bo")]).erased, 1);
    assert_eq!(export(&asleep), [post("p2", "cy"), like("ana", "p2")]);
}

#[test]
fn a_checkpoint_that_is_cut_short_or_of_another_log_changes_nothing() {
    let ((_a, source), (_b, blank), (_c, stranger)) = (new_store(), new_store(), new_store());
    source.append(vec![post("p1", "bo")], &[]).unwrap();
    stranger.append(vec![post("p2", "cy")], &[]).unwrap();
    let whole = checkpoint(&source);
    assert!((0..whole.len()).step_by(7).all(|length| blank.replica().restore(&whole[..length]).is_err()));
    assert!(blank.replica().is_blank().unwrap());
    assert!(stranger.replica().restore(&whole[..]).is_err());
    assert_eq!(export(&stranger), [post("p2", "cy")]);
}

#[test]
fn a_members_folder_takes_no_write_around_the_cluster_but_its_backup_does() {
    let (folder, store, _list) = member();
    let refused = Store::open(folder.path()).unwrap().append(vec![post("p", "bo")], &[]);
    assert!(refused.unwrap_err().to_string().contains("belongs to a cluster"));

    let backup = TempDir::new().unwrap();
    store.back_up(backup.path()).unwrap();
    Store::open(backup.path()).unwrap().append(vec![post("p", "bo")], &[]).unwrap();
}
