//! The SVR against LIBSVM, on the same data.

use std::io::Write;
use std::process::{Command, Stdio};

use ebbtide_models::sparse::Vector;
use ebbtide_models::svr::{Settings, Svr};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use serde_json::json;

const TOPICS: u32 = 100;

/// A post of three topics. Liked posts lean towards the first few.
fn post(liked: bool, rng: &mut StdRng) -> Vector {
    let main = rng.random_range(0..if liked { 8 } else { 30 });
    let share = rng.random_range(0.4..0.9);
    vec![(main, share), (rng.random_range(30..60), 0.95 - share), (rng.random_range(60..TOPICS), 0.05)]
}

fn dense(posts: &[Vector]) -> Vec<Vec<f32>> {
    let share = |post: &Vector, topic| post.iter().find(|entry| entry.0 == topic).map_or(0.0, |entry| entry.1);
    posts.iter().map(|post| (0..TOPICS).map(|topic| share(post, topic)).collect()).collect()
}

fn libsvm(examples: &[Vector], labels: &[f32], cost: f64, queries: &[Vector]) -> Vec<f32> {
    let mut child =
        Command::new("python3").arg("tests/libsvm.py").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let problem = json!({"examples": dense(examples), "labels": labels, "cost": cost, "queries": dense(queries)});
    child.stdin.take().unwrap().write_all(problem.to_string().as_bytes()).unwrap();
    serde_json::from_slice(&child.wait_with_output().unwrap().stdout).unwrap()
}

#[test]
#[ignore = "needs python3 with scikit-learn"]
fn lifespan_suite_svr_predicts_what_libsvm_does() {
    let mut rng = StdRng::seed_from_u64(1);
    for (count, cost) in [(40, 1.0), (2000, 1.0), (400, 100.0)] {
        let labels: Vec<f32> = (0..count).map(|example| (example % 2) as f32).collect();
        let examples: Vec<Vector> = labels.iter().map(|&label| post(label > 0.0, &mut rng)).collect();
        let queries: Vec<Vector> = (0..200).map(|_| post(false, &mut rng)).collect();
        let svr = Svr::fit(&examples, &labels, Settings { cost, ..Settings::default() });
        let expected = libsvm(&examples, &labels, cost, &queries);
        assert_eq!(expected.len(), queries.len());
        let worst = queries.iter().zip(expected).map(|(query, y)| (svr.predict(query) - y).abs()).fold(0.0, f32::max);
        println!("{count} examples at cost {cost}: largest difference {worst}");
        assert!(worst < 0.005);
    }
}
