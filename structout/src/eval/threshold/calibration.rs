//! Finds the lowest confidence that the rows can certify, by fixed-sequence testing (Learn then Test,
//! Angelopoulos et al.).
//!
//! The candidates and their order depend on no label, and testing stops at the first that fails. So
//! trying many costs no certainty.

use super::evidence::Evidence;
use crate::eval::row::Rated;

/// The number of candidates, which accept equal steps of the values.
const STEPS: usize = 50;

/// Testing starts at a candidate with this many times the values that could pass with no mistake, so
/// that one mistake among the surest does not end it.
const START_MARGIN: f64 = 2.5;

/// On few rows it starts earlier, once a candidate that could pass accepts this share of the values.
const LATEST_START: f64 = 0.4;

/// The most rows that are ever said to be needed.
const MAX_ROWS: usize = 10_000_000;

pub(super) struct Calibration {
    /// The confidences to try, the highest first, each with what it accepts.
    candidates: Vec<(f64, Evidence)>,
    rows: usize,
    values: usize,
    rate: f64,
}

/// A confidence that keeps the promise.
#[derive(Clone, Copy)]
pub(super) struct Certified {
    pub confidence: f64,
    pub share_accepted: f64,
}

impl Calibration {
    pub fn new(rows: &[&[Rated]], rate: f64) -> Self {
        let values = rows.iter().copied().flatten();
        let mut confidences = Vec::from_iter(values.clone().filter_map(|value| value.confidence));
        confidences.sort_by(|left, right| right.total_cmp(left));
        let at_step = |step: usize| {
            confidences.get((confidences.len() * step).div_ceil(STEPS).checked_sub(1)?)
        };
        let mut cuts = Vec::from_iter((1..=STEPS).filter_map(at_step).copied());
        cuts.dedup();
        Self {
            candidates: cuts
                .into_iter()
                .map(|cut| (cut, Evidence::at(cut, rows)))
                .collect(),
            rows: rows.len(),
            values: values.count(),
            rate,
        }
    }

    pub fn has_confidences(&self) -> bool {
        !self.candidates.is_empty()
    }

    pub fn certified(&self) -> Option<Certified> {
        self.certified_at_scale(1.0)
    }

    /// What `scale` times these rows would certify.
    fn certified_at_scale(&self, scale: f64) -> Option<Certified> {
        let share = |evidence: &Evidence| evidence.accepted as f64 / self.values as f64;
        let is_too_early = |(_, evidence): &&(f64, Evidence)| {
            let margin = if share(evidence) >= LATEST_START {
                1.0
            } else {
                START_MARGIN
            };
            !evidence.if_all_right().shows(self.rate, scale / margin)
        };
        let tested = self.candidates.iter().skip_while(is_too_early);
        let (confidence, evidence) = tested
            .take_while(|(_, evidence)| evidence.shows(self.rate, scale))
            .last()?;
        Some(Certified {
            confidence: *confidence,
            share_accepted: share(evidence),
        })
    }

    /// The fewest rows that would certify something, if more rows fared as these. If none would, and
    /// these are too few to judge by, it is the fewest that would with no mistake. Else `None`.
    pub fn rows_needed(&self) -> Option<usize> {
        let scale = |rows: &usize| *rows as f64 / self.rows as f64;
        let more = |rows: &usize| Some(rows + 1 + rows / 100).filter(|rows| *rows <= MAX_ROWS);
        let mut counts = std::iter::successors(Some(self.rows), more);
        let as_these = counts
            .clone()
            .find(|rows| self.certified_at_scale(scale(rows)).is_some());
        as_these.or_else(|| {
            let flawless = self.candidates.last()?.1.if_all_right();
            let needed = counts.find(|rows| flawless.shows(self.rate, scale(rows)));
            Some(needed.unwrap_or(MAX_ROWS)).filter(|needed| *needed > self.rows)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::Calibration;
    use crate::eval::row::Rated;
    use fastrand::Rng;

    const TRIALS: usize = 200;

    /// How rows come about.
    struct World {
        /// The fewest and the most values of a row.
        sizes: [usize; 2],
        /// The chance that a row of the largest size is wrong in all its values, however sure they are.
        fails_whole: f64,
        /// The chance that a value of no confidence is wrong. It falls with the square of the doubt.
        worst_rate: f64,
    }

    impl World {
        fn row(&self, random: &mut Rng) -> Vec<Rated> {
            let size = self.sizes[random.usize(..2)];
            let fails_whole = size == self.sizes[1] && random.f64() < self.fails_whole;
            let (ease, luck) = (random.f64(), random.f64());
            let value = |_| {
                let confidence = 0.7 * ease + 0.3 * random.f64();
                // Most values share the row's luck, and so fail together.
                let luck = if random.f64() < 0.7 {
                    luck
                } else {
                    random.f64()
                };
                Rated {
                    confidence: Some(confidence),
                    is_wrong: fails_whole || luck < self.worst_rate * (1.0 - confidence).powi(2),
                }
            };
            (0..size).map(value).collect()
        }

        /// The numbers of trials that certify a confidence at 5%, and of those whose promise is broken.
        fn trials(&self, rows: usize) -> (usize, usize) {
            let mut random = Rng::with_seed(7);
            let mut truth = Vec::from_iter((0..40_000).flat_map(|_| self.row(&mut random)));
            truth.sort_by(|left, right| right.confidence.partial_cmp(&left.confidence).unwrap());
            let wrong_so_far = Vec::from_iter(truth.iter().scan(0, |wrong, value| {
                *wrong += usize::from(value.is_wrong);
                Some(*wrong)
            }));
            let (mut certified, mut broken) = (0, 0);
            for _ in 0..TRIALS {
                let sample = Vec::from_iter((0..rows).map(|_| self.row(&mut random)));
                let sample = Vec::from_iter(sample.iter().map(Vec::as_slice));
                if let Some(found) = Calibration::new(&sample, 0.05).certified() {
                    let accepted =
                        truth.partition_point(|value| value.confidence >= Some(found.confidence));
                    certified += 1;
                    broken +=
                        usize::from(wrong_so_far[accepted - 1] as f64 > 0.05 * accepted as f64);
                }
            }
            println!("{certified} certified and {broken} broken, of {TRIALS}");
            (certified, broken)
        }
    }

    #[test]
    fn the_promise_is_broken_in_at_most_a_tenth_of_trials_and_mostly_given() {
        for sizes in [[1, 1], [6, 6], [2, 6]] {
            let world = World {
                sizes,
                fails_whole: 0.002,
                worst_rate: 0.2,
            };
            let (certified, broken) = world.trials(500);
            assert!(
                certified >= TRIALS / 2 && broken <= TRIALS / 10,
                "{sizes:?}"
            );
        }
    }

    #[test]
    fn it_is_seldom_given_where_no_confidence_keeps_it() {
        // In the last, few rows fail, but they are the long ones.
        for (sizes, fails_whole) in [([1, 1], 0.056), ([6, 6], 0.056), ([1, 10], 0.062)] {
            let world = World {
                sizes,
                fails_whole,
                worst_rate: 0.0,
            };
            assert!(world.trials(300).0 <= TRIALS / 10, "{sizes:?}");
        }
    }
}
