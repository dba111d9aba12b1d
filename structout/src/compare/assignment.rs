//! The assignment problem, solved by shortest augmenting paths.
//!
//! Of equally near columns a free one is taken. List items share many equal values, and without that
//! rule each search would visit all the columns that are taken.

/// For each of the columns, its row in an assignment of the highest total weight. Each row has
/// `columns` weights, and there must be no more rows than columns.
pub(super) fn best_assignment(weights: &[u32], columns: usize) -> Vec<Option<usize>> {
    let rows = weights.len().checked_div(columns).unwrap_or(0);
    let mut solver = Solver {
        weights,
        row_potentials: vec![0; rows],
        column_potentials: vec![0; columns],
        row_of: vec![None; columns],
        column_of: vec![None; rows],
    };
    for row in 0..rows {
        solver.add_row(row);
    }
    solver.row_of
}

struct Solver<'a> {
    weights: &'a [u32],
    row_potentials: Vec<i64>,
    column_potentials: Vec<i64>,
    row_of: Vec<Option<usize>>,
    column_of: Vec<Option<usize>>,
}

impl Solver<'_> {
    /// Finds the cheapest path from `start` to a free column, by Dijkstra's method, and assigns along it.
    fn add_row(&mut self, start: usize) {
        let columns = self.row_of.len();
        let mut distances = vec![i64::MAX; columns];
        let mut reached_from = vec![start; columns];
        let mut open: Vec<_> = (0..columns).collect();
        let mut closed = Vec::new();
        let (mut row, mut distance) = (start, 0);
        let free = loop {
            let weights = &self.weights[row * columns..];
            let offset = distance - self.row_potentials[row];
            let (mut nearest, mut least) = (0, i64::MAX);
            for (position, &column) in open.iter().enumerate() {
                let by_row = offset - i64::from(weights[column]) - self.column_potentials[column];
                if by_row < distances[column] {
                    distances[column] = by_row;
                    reached_from[column] = row;
                }
                let own = distances[column];
                if own < least || (own == least && self.prefers(column, open[nearest])) {
                    (nearest, least) = (position, own);
                }
            }
            let column = open.remove(nearest);
            distance = least;
            match self.row_of[column] {
                Some(owner) => row = owner,
                None => break column,
            }
            closed.push((row, column));
        };

        self.row_potentials[start] += distance;
        for (row, column) in closed {
            self.row_potentials[row] += distance - distances[column];
            self.column_potentials[column] -= distance - distances[column];
        }
        let mut next = Some(free);
        while let Some(column) = next {
            let row = reached_from[column];
            self.row_of[column] = Some(row);
            next = self.column_of[row].replace(column);
        }
    }

    /// Whether a column wins a tie against an earlier one. The first free one wins, which keeps items in order.
    fn prefers(&self, column: usize, earlier: usize) -> bool {
        self.row_of[earlier].is_some() && self.row_of[column].is_none()
    }
}

#[cfg(test)]
mod tests {
    use super::best_assignment;

    fn by_brute_force(weights: &[u32], columns: usize, taken: u32) -> u32 {
        let Some((row, rest)) = weights.split_at_checked(columns) else {
            return 0;
        };
        let free = (0..columns).filter(|column| taken >> column & 1 == 0);
        let totals =
            free.map(|column| row[column] + by_brute_force(rest, columns, taken | 1 << column));
        totals.max().unwrap()
    }

    #[test]
    fn no_assignment_weighs_more() {
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..500 {
            let columns = random.usize(1..7);
            let rows = random.usize(1..=columns);
            let weights = Vec::from_iter((0..rows * columns).map(|_| random.u32(0..5)));
            let assignment = best_assignment(&weights, columns).into_iter().enumerate();
            let pairs = Vec::from_iter(assignment.filter_map(|(column, row)| Some((row?, column))));
            let mut assigned = Vec::from_iter(pairs.iter().map(|(row, _)| *row));
            assigned.sort_unstable();
            assert_eq!(assigned, Vec::from_iter(0..rows));
            let total: u32 = pairs
                .iter()
                .map(|(row, column)| weights[row * columns + column])
                .sum();
            assert_eq!(total, by_brute_force(&weights, columns, 0), "{weights:?}");
        }
    }
}
