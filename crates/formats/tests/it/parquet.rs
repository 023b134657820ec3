use std::sync::Arc;

use ebbtide_events::{Event, Verb};
use parquet::data_type::{ByteArray, ByteArrayType, DataType, FixedLenByteArrayType, Int32Type, Int64Type};
use parquet::file::writer::{SerializedFileWriter, SerializedRowGroupWriter};
use parquet::schema::parser::parse_message_type;

use crate::support::{in_zone, plain, read, refuses, time};

const SCHEMA: &str = "message posts {
    required int64 id;
    required group author { required binary id (STRING); }
    optional binary text (STRING);
    required int64 created_at (TIMESTAMP(MILLIS, IS_UTC));
    repeated binary mentions (STRING);
}";

type Group<'a> = SerializedRowGroupWriter<'a, Vec<u8>>;

fn written(schema: &str, groups: impl IntoIterator<Item = impl FnOnce(&mut Group)>) -> Vec<u8> {
    let schema = Arc::new(parse_message_type(schema).unwrap());
    let mut file = SerializedFileWriter::new(Vec::new(), schema, Arc::default()).unwrap();
    for fill in groups {
        let mut group = file.next_row_group().unwrap();
        fill(&mut group);
        group.close().unwrap();
    }
    file.into_inner().unwrap()
}

fn column<T: DataType>(group: &mut Group, values: &[T::T], levels: [Option<&[i16]>; 2]) {
    let mut column = group.next_column().unwrap().unwrap();
    column.typed::<T>().write_batch(values, levels[0], levels[1]).unwrap();
    column.close().unwrap();
}

/// Two row groups of two posts.
fn table(is_utc: &str) -> Vec<u8> {
    let two_posts = |first: i64| {
        move |group: &mut Group| {
            column::<Int64Type>(group, &[first, first + 1], [None, None]);
            column::<ByteArrayType>(group, &["ana".into(), "bo".into()], [None, None]);
            column::<ByteArrayType>(group, &["Spring tide".into()], [Some(&[0, 1]), None]);
            column::<Int64Type>(group, &[1_772_355_600_500; 2], [None, None]);
            column::<ByteArrayType>(group, &["bo".into(), "cy".into()], [Some(&[1, 1, 0]), Some(&[0, 1, 0])]);
        }
    };
    written(&SCHEMA.replace("IS_UTC", is_utc), [i64::MAX - 3, i64::MAX - 1].map(two_posts))
}

pub fn posts() -> Vec<u8> {
    table("true")
}

#[test]
fn typed_columns_keep_their_values() {
    let loaded = read("posts.parquet", posts(), &plain());
    let [first, _, _, last] = loaded.posts()[..] else { panic!("{loaded:?}") };
    assert_eq!((&*first.author, &*first.text, first.time), ("ana", "", time("2026-03-01T09:00:00.5Z")));
    assert_eq!(first.mentions, ["bo", "cy"]);
    assert_eq!((&last.id, &*last.text, last.mentions.len()), (&i64::MAX.to_string(), "Spring tide", 0));
}

#[test]
fn local_times_need_a_zone() {
    refuses("posts.parquet", table("false"), &plain(), "Columns found: id, author.id, text, created_at, mentions");
    assert_eq!(
        read("posts.parquet", table("false"), &in_zone("+01:00")).events[0].time(),
        time("2026-03-01T08:00:00.5Z")
    );
}

/// Likes with ids of two widths, whose time has the given type and is null after its last value.
fn likes(time_type: &str, times: &[i64]) -> Vec<u8> {
    let schema = format!(
        "message likes {{
        required int32 user_id; required int64 post_id (INTEGER(64, false)); optional int64 created_at {time_type};
        optional int32 undo;
    }}"
    );
    written(
        &schema,
        [|group: &mut Group| {
            column::<Int32Type>(group, &[7, -8], [None, None]);
            column::<Int64Type>(group, &[0, -1], [None, None]);
            column::<Int64Type>(group, times, [Some(&[1, i16::from(times.len() > 1)]), None]);
            column::<Int32Type>(group, &[1], [Some(&[0, 1]), None]);
        }],
    )
}

#[test]
fn integer_columns_give_the_events_that_their_text_would() {
    let csv = "user_id,post_id,created_at,undo\n7,0,2026-03-01 09:00,\n-8,18446744073709551615,2026-03-01 09:00,1";
    let expected = read("likes.csv", csv, &in_zone("UTC")).events;
    assert_eq!(expected.len(), 2);
    for (time_type, each_second) in
        [("", 1), ("", 1000), ("(TIMESTAMP(MICROS, false))", 1_000_000), ("(TIMESTAMP(NANOS, true))", 1_000_000_000)]
    {
        let file = likes(time_type, &[1_772_355_600 * each_second; 2]);
        assert_eq!(read("likes.parquet", file, &in_zone("UTC")).events, expected, "{time_type}");
    }
}

#[test]
fn decimals_keep_every_digit() {
    let schema = "message likes {
        required int64 user_id (DECIMAL(18, 2)); required fixed_len_byte_array(16) post_id (DECIMAL(38, 9));
        required int64 created_at (DECIMAL(18, 6));
    }";
    let file = written(
        schema,
        [|group: &mut Group| {
            column::<Int64Type>(group, &[-700], [None, None]);
            let post = (1_212_161_512_043_446_273_i128 * 1_000_000_000).to_be_bytes().to_vec();
            column::<FixedLenByteArrayType>(group, &[post.into()], [None, None]);
            column::<Int64Type>(group, &[1_772_355_600_000_050], [None, None]);
        }],
    );
    let like = Event::action(Verb::Like, "-7", "1212161512043446273", time("2026-03-01T09:00:00.00005Z"));
    assert_eq!(read("likes.parquet", file, &plain()).events, [like]);
}

#[test]
fn a_time_that_is_null_or_out_of_range_names_its_column() {
    let stamps = |times: &[i64]| likes("(TIMESTAMP(MILLIS, true))", times);
    refuses("likes.parquet", stamps(&[0]), &plain(), "`created_at`: the cell has no value");
    refuses("likes.parquet", stamps(&[0, i64::MAX]), &plain(), "`created_at`: \"out of range\"");
}

#[test]
fn dictionaries_that_unfold_past_the_limit_together_are_refused() {
    let schema = "message posts {
        required int64 id; required int64 author; required int64 created_at;
        required binary text (STRING); required binary warning (STRING);
    }";
    let file = written(
        schema,
        [|group: &mut Group| {
            (0..3).for_each(|_| column::<Int64Type>(group, &[1_772_355_600; 400], [None, None]));
            let (short, long) = (ByteArray::from("a"), ByteArray::from(vec![b'a'; 500_000]));
            (0..2).for_each(|_| {
                column::<ByteArrayType>(
                    group,
                    &[vec![short.clone(); 100], vec![long.clone(); 300]].concat(),
                    [None, None],
                )
            });
        }],
    );
    refuses("posts.parquet", file, &plain(), "past the limit of 268435456 bytes");
}

#[test]
fn a_schema_that_nests_without_end_is_refused() {
    // A version, and a list of 2^14 groups that each hold the next.
    let footer = [&b"\x15\x02\x19\xfc\x80\x80\x01"[..], &b"\x35\x00\x18\x01g\x15\x02\x00".repeat(1 << 14)[..]].concat();
    let file = [&b"PAR1"[..], &footer[..], &(footer.len() as u32).to_le_bytes()[..], &b"PAR1"[..]].concat();
    refuses("posts.parquet", file, &plain(), "limit of 1024 columns and groups");
}
