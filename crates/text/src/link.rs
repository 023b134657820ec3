//! Where a link ends, and its canonical form.

use crate::script::{Script, push_folded};

const TRACKING_PARAMETERS: [&str; 12] =
    ["fbclid", "gclid", "igshid", "mc_cid", "mc_eid", "ref", "ref_src", "ref_url", "si", "smid", "smtyp", "cmpid"];

fn strip_prefix_ignoring_case<'a>(text: &'a str, prefix: &str) -> Option<&'a str> {
    text.split_at_checked(prefix.len()).filter(|(head, _)| head.eq_ignore_ascii_case(prefix)).map(|(_, rest)| rest)
}

fn strip_scheme(text: &str) -> Option<&str> {
    strip_prefix_ignoring_case(text, "https://").or_else(|| strip_prefix_ignoring_case(text, "http://"))
}

fn starts_host(text: &str) -> bool {
    text.starts_with(|c| Script::of(c) == Script::Spaced)
}

/// The length of the link that `text` starts with. Punctuation after it belongs to the sentence.
pub(crate) fn length(text: &str) -> Option<usize> {
    let body = strip_scheme(text).or_else(|| strip_prefix_ignoring_case(text, "www."))?;
    if !starts_host(body) {
        return None;
    }
    let mut open_brackets = 0;
    let end = body.find(|c| match c {
        '(' | '[' => {
            open_brackets += 1;
            false
        }
        ')' | ']' => {
            open_brackets -= 1;
            open_brackets < 0
        }
        '<' | '>' | '"' => true,
        _ => !c.is_ascii_graphic() && Script::of(c) != Script::Spaced,
    });
    let kept = body[..end.unwrap_or(body.len())].trim_end_matches(['.', ',', ';', ':', '!', '?', '\'', '*', '(']);
    Some(text.len() - body.len() + kept.len())
}

/// Appends `link` without its scheme, `www.`, fragment, last slash and tracking parameters.
pub(crate) fn push_canonical(out: &mut String, link: &str) {
    let link = strip_scheme(link).unwrap_or(link);
    let link = strip_prefix_ignoring_case(link, "www.").filter(|host| starts_host(host)).unwrap_or(link);
    let link = link.split_once('#').map_or(link, |(page, _)| page);
    let (place, query) = link.split_once('?').unwrap_or((link, ""));
    let (host, path) = place.split_at(place.find('/').unwrap_or(place.len()));
    push_folded(out, host);
    out.push_str(path.trim_end_matches('/'));
    for (index, parameter) in query.split('&').filter(|parameter| identifies_page(parameter)).enumerate() {
        out.push(if index == 0 { '?' } else { '&' });
        out.push_str(parameter);
    }
}

fn identifies_page(parameter: &str) -> bool {
    let name = parameter.split_once('=').map_or(parameter, |(name, _)| name);
    !(name.is_empty() || name.starts_with("utm_") || TRACKING_PARAMETERS.contains(&name))
}
