//! ILCAUSR's social relations: users with like followees and followers lend each other their tags.

use ebbtide_models::sparse::{self, Matrix, Vector};
use rayon::prelude::*;

use super::Training;

const NEAREST_USERS: usize = 50;
const ROUNDS: usize = 20;
/// Diffusion gives everyone a trace of every tag; keeping only the strongest keeps the matrix sparse.
const MOST_BORROWED_TAGS: usize = 300;

/// Mixes each of the `profiles` with those of the nearest users, again and again.
pub(super) fn diffuse(training: &Training, profiles: &[Vector], social_share: f32) -> Matrix {
    let nearest = nearest_users(training);
    (0..ROUNDS).fold(profiles.to_vec(), |current, _| {
        multiply(&nearest, &current, training.vocabulary(), |user, borrowed| {
            let borrowed = sparse::scaled(sparse::strongest(borrowed, MOST_BORROWED_TAGS), social_share);
            sparse::sum(sparse::scaled(profiles[user].clone(), 1.0 - social_share).into_iter().chain(borrowed))
        })
    })
}

/// For each user, the nearest others, with weights that sum to one.
fn nearest_users(training: &Training) -> Matrix {
    let mut accounts: Vec<u64> = training.users.iter().flat_map(|user| &user.followees).copied().collect();
    accounts.sort_unstable();
    accounts.dedup();
    let column = |key: &u64| accounts.binary_search(key).ok();
    let followed = |keys: &[u64]| sparse::counts(keys.iter().filter_map(column).map(|column| column as u32));
    let followees: Matrix = training.users.iter().map(|user| followed(&user.followees)).collect();
    let by_account = sparse::transpose(&followees, accounts.len());
    let followers_of = |key| column(key).map(|column| by_account[column].clone()).unwrap_or_default();
    let followers: Matrix = training.users.iter().map(|user| followers_of(&user.key)).collect();

    let both = jaccard(&followees, accounts.len()).into_iter().zip(jaccard(&followers, training.users.len()));
    both.map(|(by_followees, by_followers)| {
        let nearest = sparse::strongest(sparse::sum(by_followees.into_iter().chain(by_followers)), NEAREST_USERS);
        let total: f32 = nearest.iter().map(|near| near.1).sum();
        sparse::scaled(nearest, total.recip())
    })
    .collect()
}

/// For each of the `sets`, its overlap with the others that it meets.
fn jaccard(sets: &[Vector], columns: usize) -> Matrix {
    multiply(sets, &sparse::transpose(sets, columns), sets.len(), |own, shared| {
        let others = shared.into_iter().filter(|&(other, _)| other as usize != own);
        let union = |other: u32, both| (sets[own].len() + sets[other as usize].len()) as f32 - both;
        // Enough for the nearest by either measure, without holding every pair of users.
        sparse::strongest(others.map(|(other, both)| (other, both / union(other, both))).collect(), 10 * NEAREST_USERS)
    })
}

/// The product of two matrices with no negative entry. Each row, unordered, goes through `finish` with its place.
fn multiply(
    left: &[Vector],
    right: &[Vector],
    columns: usize,
    finish: impl Fn(usize, Vector) -> Vector + Sync,
) -> Matrix {
    let multiply_row = |sums: &mut Vec<f32>, (place, row): (usize, &Vector)| {
        let mut touched = Vec::new();
        for &(middle, factor) in row {
            for &(column, value) in &right[middle as usize] {
                let sum = &mut sums[column as usize];
                if *sum == 0.0 && factor * value > 0.0 {
                    touched.push(column);
                }
                *sum += factor * value;
            }
        }
        finish(place, touched.into_iter().map(|column| (column, std::mem::take(&mut sums[column as usize]))).collect())
    };
    left.par_iter().enumerate().map_init(|| vec![0.0; columns], multiply_row).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn overlap_is_the_intersection_over_the_union() {
        let sets = [&[0, 1, 2][..], &[1, 2, 3], &[4]].map(|set| sparse::counts(set.iter().copied()));
        assert_eq!(jaccard(&sets, 5), [vec![(1, 0.5)], vec![(0, 0.5)], vec![]]);
    }
}
