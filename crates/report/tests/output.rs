//! What reaches a browser, a terminal and a spreadsheet.

use ebbtide_report::{Axis, Cell, Plot, Report, Series, Table};

const MARKUP: &str = "<script>";

fn every_plot(values: &[f64]) -> [Plot; 6] {
    let points = || values.iter().map(|&value| (value, value.sqrt()));
    let named = || values.iter().map(|&value| (MARKUP.to_owned(), value));
    [
        Plot::lines(MARKUP, Axis::linear(MARKUP), MARKUP, vec![Series::line(MARKUP, points())]),
        Plot::lines(MARKUP, Axis::logarithmic(MARKUP), MARKUP, vec![Series::fitted(MARKUP, points(), points())]),
        Plot::histogram(MARKUP, Axis::logarithmic(MARKUP), MARKUP, values, 5),
        Plot::bars(MARKUP, MARKUP, named()),
        Plot::intervals(MARKUP, MARKUP, named().map(|(name, value)| (name, value, [value * 0.8, value * 1.2]))),
        Plot::boxes(MARKUP, MARKUP, [(MARKUP.to_owned(), values.to_vec())]),
    ]
}

#[test]
fn a_page_escapes_its_text_and_draws_any_values() {
    let mut table = Table::new([MARKUP]);
    table.row([MARKUP.into()]);
    let mut report = Report::new(MARKUP);
    report.fact(MARKUP, MARKUP).heading(MARKUP).paragraph(MARKUP).table(table);
    for values in [&[0.1, 0.5, 2.0, 3.0, 40.0][..], &[], &[0.0], &[f64::NAN, f64::INFINITY, -1.0, 3.0]] {
        every_plot(values).into_iter().for_each(|plot| _ = report.plot(plot));
    }
    let html = report.to_html();
    assert!(!html.contains(MARKUP));
    assert_eq!(html.matches("</svg>").count(), 24);
}

#[test]
fn a_terminal_gets_aligned_columns_without_control_characters() {
    let mut table = Table::new(["name", "mrr"]);
    table.row(["北京".into(), Cell::Interval(0.5, [0.25, 0.75], 2)]).row(["a\n".into(), Cell::Share(0.125)]);
    assert_eq!(table.to_string(), "name                mrr\n北京  0.50 [0.25, 0.75]\na\\n               12.5%\n");
}

#[test]
fn a_spreadsheet_gets_full_numbers_and_no_formulas() {
    let mut table = Table::new(["reader", "mrr"]);
    table.row(["=1,2".into(), Cell::Number(-0.125, 1)]);
    let mut csv = Vec::new();
    table.write_csv(&mut csv).unwrap();
    assert_eq!(csv, b"reader,mrr\n\"'=1,2\",-0.125\n");
}
