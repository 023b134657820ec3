use ebbtide_events::{Event, Tie, Time, Verb};
use ebbtide_formats::{DateOrder, Options, ReadError};
use proptest::prelude::*;

use crate::support::{in_zone, plain, read, refuses, seeded, time, try_read};

pub const POSTS: &str = "id,user_id,body,created_at,parent_id,likes_count,visibility,deleted_at
1,ana,\"Tide, \"\"spring\"\"\nat noon\",2026-03-01 09:00:00+00,,\"1,200\",public,
2,bo,NA,1772359200,1.0,1.2E+03,Followers,NULL
3,bo,secret,1772359200,,0,direct,
4,bo,gone,1772359200,,0,public,1772359300
";

fn like(user: &str, at: &str) -> Event {
    Event::action(Verb::Like, user, "17", time(at))
}

fn time_of(cell: &str, options: &Options) -> Result<Time, ReadError> {
    Ok(try_read("likes.csv", format!("user,post,time\nana,17,\"{cell}\""), options)?.events[0].time())
}

/// The options that a failure suggests, which must load the file.
#[track_caller]
fn advised(name: &str, file: &str, options: &Options) -> Vec<Event> {
    match try_read(name, file, options) {
        Err(ReadError::Unclear { advice, cause, .. }) if cause.contains("Columns found") => {
            read(name, file, &advice).events
        }
        other => panic!("{other:?}"),
    }
}

#[test]
fn an_apps_posts_need_no_options() {
    let loaded = read("posts.csv", POSTS, &plain());
    let [first, reply] = loaded.posts()[..] else { panic!("{loaded:?}") };
    assert_eq!((&*first.author, &*first.text), ("ana", "Tide, \"spring\"\nat noon"));
    assert_eq!(
        (&*reply.text, reply.reply_to.as_deref(), reply.audience.as_deref()),
        ("NA", Some("1"), Some("followers"))
    );
    assert_eq!((loaded.unused("direct"), loaded.count("delete")), (1, 1));
    let Event::Counts(counts) = &loaded.of("counts")[0] else { unreachable!() };
    assert_eq!(counts.likes, Some(1200));
    assert!(counts.time > reply.time, "totals of unknown age must not be known within the log");
}

#[test]
fn every_way_of_saving_gives_the_same_events() {
    let clean = "user_id,post_id,created_at\nana,17,2026-03-01 09:00:00\nbo,17,2026-03-01 10:00:00\n";
    let files = [
        clean.to_owned(),
        format!("\u{feff}{}", clean.replace('\n', "\r\n")),
        clean.replace('\n', "\r"),
        clean.replace(',', ";"),
        clean.replace(',', "\t"),
        clean.replace(',', " , "),
        format!("sep=|\n{}", clean.replace(',', "|")),
        clean.replace("user_id,post_id,created_at", "User ID,PostId,CREATED_AT"),
        format!("Likes, March 2026\n\n{}", clean.replace('\n', ",,\n,,\n\n")),
        clean.replace("bo,", "user_id,post_id,created_at\nbo,"),
        clean.replace("17", "17.0"),
    ];
    let expected = [like("ana", "2026-03-01T09:00:00Z"), like("bo", "2026-03-01T10:00:00Z")];
    for file in files {
        assert_eq!(read("Likes (2).CSV", &file, &in_zone("UTC")).events, expected, "{file:?}");
    }
}

#[test]
fn times_are_read_as_they_are_written() {
    let spellings = "2026-03-21 09:05:00|2026-03-21T01:05:00Z|2026-03-21 02:05:00.000+01|2026-03-21 01:05:00 UTC|\
        2026/3/21 9:05|21.03.2026 09:05|3/21/2026 9:05 AM|21/03/2026 09:05:00|21-Mar-2026 09:05|March 21st, 2026 at 9:05am|\
        Sat, 21 Mar 2026 01:05:00 GMT|Sat Mar 21 01:05:00 +0000 2026|2026年3月21日 09:05|20260321090500|1774055100|\
        1774055100.0|1774055100000|1774055100000000|1774055100000000000";
    for cell in spellings.split('|') {
        assert_eq!(time_of(cell, &in_zone("Asia/Shanghai")).unwrap(), time("2026-03-21T01:05:00Z"), "{cell}");
    }
}

#[test]
fn what_could_mean_two_things_is_refused() {
    let refused = |cell, options: &Options, words| {
        let message = time_of(cell, options).unwrap_err().to_string();
        assert!(message.contains("line 2") && message.contains(cell) && message.contains(words), "{message}");
    };
    refused("2026-03-01 09:00:00", &plain(), "no time zone");
    refused("01/02/2026", &in_zone("UTC"), "day (dmy) or the month (mdy)");
    refused("46082.375", &in_zone("UTC"), "spreadsheet's day number");
    refused("2026-02-30", &in_zone("UTC"), "not a day");
    let month_first = Options { date_order: Some(DateOrder::MonthFirst), ..in_zone("-03:00") };
    assert_eq!(time_of("01/02/2026", &month_first).unwrap(), time("2026-01-02T03:00:00Z"));
    refuses("likes.csv", "user,post,time\nana,1.23457E+18,1774055100", &plain(), "rounded by a spreadsheet");
    refuses("likes.csv", "user,post,time\n\nana,17,1774055100,9", &plain(), "line 3: the row has 4 cells");
    refuses("likes.csv", "user,post,time\nana,\"17,1774055100\n", &plain(), "line 2: a quote is opened");
    refuses("likes.csv", b"user,post,time\nJos\xe9,17,1774055100", &plain(), "--encoding");
    refuses("post_reports.csv", "user_id,post_id,created_at\nana,17,1774055100", &plain(), "what its rows are");
}

#[test]
fn the_advice_of_a_failure_loads_the_file() {
    let expected = [like("ana", "2026-01-02T09:00:00Z"), like("bo", "2026-01-22T09:00:00Z")];
    let odd_names = "id,Liked On,who,thing\n1,01/02/2026 09:00,ana,17\n2,01/22/2026 09:00,bo,17";
    assert_eq!(advised("export.csv", odd_names, &plain()), expected);
    let usual = "user_id,post_id,created_at,date\nana,17,2026-01-02 09:00,x\nbo,17,2026-01-22 09:00,x";
    assert_eq!(advised("user-likes.csv", usual, &plain()), expected);
    let mistyped = Options { event_type: Some("lkie".into()), map: vec![("user".into(), "usr".into())], ..plain() };
    assert_eq!(advised("likes.csv", usual, &mistyped), expected);
}

#[test]
fn a_map_may_be_written_either_way_round() {
    for pairs in [[("user", "a"), ("post", "b"), ("time", "c")], [("a", "user"), ("B", "post"), ("created_at", "c")]] {
        let map = pairs.map(|(left, right)| (left.to_owned(), right.to_owned())).into();
        let options = Options { event_type: Some("Likes".into()), map, ..plain() };
        assert_eq!(read("t", "c,b,a\n1774055100,17,ana", &options).events, [like("ana", "2026-03-21T01:05:00Z")]);
    }
}

#[test]
fn rows_can_take_things_back() {
    let (first, later) = ("2026-03-01T09:00:00Z", "2026-03-01T10:00:00Z");
    let expected = [like("ana", first), like("ana", later).undone()];
    let by_action = format!("user,post,time,action\nana,17,{first},LIKE\nana,17,{later},unlike");
    let by_mark = format!("user,post,time,deleted_at\nana,17,{first},{later}");
    for file in [by_action, by_mark] {
        assert_eq!(read("likes.csv", file, &plain()).events, expected);
    }
}

#[test]
fn an_undated_follow_has_always_held() {
    let expected = [Event::relation(Tie::Follow, "ana", "bo", time("1970-01-01T00:00:00Z"))];
    assert_eq!(read("follows.csv", "follower_id,followee_id\nana,bo", &plain()).events, expected);
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn any_text_survives_its_quotes(text in "[a-c,;|\t\n\" é潮]{0,30}", separator in "[,;\t|]") {
        let rows = [["id", "author", "text", "time"], ["1", "ana", &format!("\"{}\"", text.replace('"', "\"\"")), "1774055100"]];
        let loaded = read("posts.csv", rows.map(|row| row.join(&separator)).join("\n"), &plain());
        prop_assert_eq!(&loaded.posts()[0].text, text.trim());
    }
}
