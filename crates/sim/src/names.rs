//! Made-up names, which follow from an account's number.

/// A handle, the given name, and the language written besides English.
#[rustfmt::skip]
const GIVEN: [(&str, &str, Option<&str>); 48] = [
    ("ana", "Ana", None), ("bo", "Bo", None), ("chidi", "Chidi", None), ("dara", "Dara", None),
    ("elif", "Elif", None), ("femi", "Femi", None), ("greta", "Greta", None), ("hugo", "Hugo", None),
    ("ines", "Inês", Some("pt")), ("jonas", "Jonas", None), ("keiko", "Keiko", None), ("lars", "Lars", None),
    ("mei", "美玲", Some("zh")), ("nico", "Nico", None), ("omar", "عمر", Some("ar")), ("priya", "Priya", None),
    ("quinn", "Quinn", None), ("rosa", "Rosa", None), ("sami", "Sami", None), ("tess", "Tess", None),
    ("uma", "Uma", None), ("viktor", "Viktor", None), ("wren", "Wren", None), ("ximena", "Ximena", None),
    ("yusuf", "Yusuf", None), ("zoe", "Zoë", None), ("arlo", "Arlo", None), ("bea", "Bea", None),
    ("callum", "Callum", None), ("dev", "Dev", None), ("esme", "Esme", None), ("farah", "Farah", None),
    ("gus", "Gus", None), ("hana", "Hana", None), ("ivo", "Ivo", None), ("joao", "João", Some("pt")),
    ("kofi", "Kofi", None), ("layla", "ليلى", Some("ar")), ("milo", "Milo", None), ("noor", "Noor", None),
    ("otis", "Otis", None), ("petra", "Petra", None), ("ravi", "Ravi", None), ("sunniva", "Sunniva", None),
    ("theo", "Theo", None), ("vera", "Vera", None), ("wei", "志伟", Some("zh")), ("yara", "Yara", None),
];

#[rustfmt::skip]
const FAMILY: [&str; 23] = [
    "Marlow", "Okafor", "Lindqvist", "Moreau", "Tanaka", "Novak", "Achebe", "Bright", "Castell", "Duarte", "Ellery",
    "Fenwick", "Grover", "Halloran", "Iyer", "Jansen", "Kowal", "Lacey", "Mensah", "Nair", "Ostrow", "Pike", "Reyes",
];

/// The id and handle of the account with this number: `ana`, `bo`, … and then `ana1`, `bo1`, …
pub fn account_id(account: usize) -> String {
    let (handle, ..) = GIVEN[account % GIVEN.len()];
    match account / GIVEN.len() {
        0 => handle.to_owned(),
        round => format!("{handle}{round}"),
    }
}

pub(crate) fn display_name(account: usize) -> String {
    let (_, given, language) = GIVEN[account % GIVEN.len()];
    let round = account / GIVEN.len();
    match language {
        Some("zh") => format!("{}{given}", ["林", "陈", "周", "吴", "许"][round % 5]),
        Some("ar") => format!("{given} {}", ["حداد", "منصور", "الخطيب", "نجار", "سالم"][round % 5]),
        _ => format!("{given} {}", FAMILY[account % FAMILY.len()]),
    }
}

pub(crate) fn second_language(account: usize) -> Option<&'static str> {
    GIVEN[account % GIVEN.len()].2
}

pub(crate) fn post_id(post: usize) -> String {
    format!("p{post}")
}

pub(crate) fn post_number(id: &str) -> Option<usize> {
    id.strip_prefix('p')?.parse().ok()
}
