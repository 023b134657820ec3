use ebbtide_events::{Event, Verb};
use ebbtide_formats::Options;

use crate::support::{owned_by, plain, read, refuses, time};

pub const CRAWLER: &str = "\u{feff}id,bid,正文,日期,点赞数,评论数,转发数,完整日期,是否原创,源用户id,源用户昵称,源微博id,源微博正文,源微博完整日期
4451582411926548\t,IlDTr85bm,\"<a href='x'>#潮汐#</a><br />涨潮\",2024-01-31T08:05:00,1.5万,2,3,2024-01-31 08:05:00,True
2\t,,转发微博,2024-02-01T08:00:00,0,0,0,2024-02-01 08:00:00,False,8,海,9,退潮,2024-01-01 08:00:00
3\t,,转发微博,2024-02-01T08:00:00,0,0,0,2024-02-01 08:00:00,False,,,10,已删除,2024-01-01 08:00:00
";

#[test]
fn the_crawlers_rows_may_be_short_or_hold_a_repost() {
    let loaded = read("7.csv", CRAWLER, &plain());
    let [own, source] = loaded.posts()[..] else { panic!("{loaded:?}") };
    assert_eq!((&*own.id, &*own.author, &*own.text), ("4451582411926548", "7", "#潮汐#\n涨潮"));
    assert_eq!((own.time, &*source.author), (time("2024-01-31T00:05:00Z"), "8"));
    assert_eq!(loaded.of("repost"), [Event::action(Verb::Repost, "7", "9", time("2024-02-01T00:00:00Z"))]);
    assert_eq!(loaded.unused("removed posts"), 1);
    let Event::Counts(counts) = &loaded.of("counts")[0] else { unreachable!() };
    assert_eq!([counts.likes, counts.reposts, counts.replies], [15_000, 3, 2].map(Some));
}

#[test]
fn the_spider_repeats_its_header_and_writes_reposts_as_text() {
    let rows = "微博id,微博正文,原始图片url,是否为原创微博,发布时间,点赞数,转发数,评论数\n\
                IlDTr85bm,\"好看\n原始用户: 海\n转发内容: 退潮\",无,False,2024-01-31 08:05,1,2,3\n";
    let loaded = read("weibo.csv", rows.repeat(2), &owned_by("7"));
    let [post, again] = loaded.posts()[..] else { panic!("{loaded:?}") };
    assert_eq!((&*post.id, &*post.text, post.media.len(), post), ("4451582411926548", "好看\n@海: 退潮", 0, again));
    refuses("weibo.csv", rows, &plain(), "--user ID");
}

#[test]
fn a_chinese_spreadsheets_encoding_must_be_named() {
    let (bytes, _, _) = encoding_rs::GB18030.encode(CRAWLER.trim_start_matches('\u{feff}'));
    refuses("7.csv", &bytes, &plain(), "gb18030");
    let named = Options { encoding: "gb18030".parse().ok(), ..plain() };
    assert_eq!(read("7.csv", &bytes, &named).events, read("7.csv", CRAWLER, &plain()).events);
}
