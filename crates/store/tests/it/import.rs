use ebbtide_store::{Imported, Store};

use crate::support::*;

#[test]
fn an_import_appears_whole_and_lets_others_write_meanwhile() {
    let (folder, store) = new_store();
    let server = Store::open(folder.path()).unwrap();
    let mut import = store.import().unwrap();
    import.add(many_posts(0..2000)).unwrap();

    server.append(vec![post("live", "cy")], &[]).unwrap();
    server.compact().unwrap();
    assert_eq!(read(&server, 0), [post("live", "cy")]);
    let position = server.head().unwrap().position;

    import.commit().unwrap();
    assert_eq!(read(&server, position), many_posts(0..2000));
}

#[test]
fn repeating_an_import_adds_only_what_is_new() {
    let (_folder, store) = new_store();
    import(&store, many_posts(0..2000));
    assert_eq!(import(&store, many_posts(0..2000)), Imported { new: 0, repeated: 2000, erased: 0 });
    let overlapping = [many_posts(1990..2010), many_posts(2005..2010)].concat();
    assert_eq!(import(&store, overlapping), Imported { new: 10, repeated: 15, erased: 0 });
    assert_eq!(read(&store, 0), many_posts(0..2010));
}

#[test]
fn an_abandoned_import_leaves_nothing() {
    let (folder, store) = new_store();
    store.import().unwrap().add(many_posts(0..2000)).unwrap();
    assert_eq!(read(&store, 0), []);
    drop(store);
    assert!(Store::open(folder.path()).unwrap().bytes_on_disk().unwrap() < 200_000);
}
