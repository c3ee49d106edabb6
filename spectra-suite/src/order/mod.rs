//! Finds tests whose outcome depends on what ran before them in their process.
//!
//! The algorithms are those of Zhang and others, "Empirically Revisiting the Test Independence
//! Assumption" (ISSTA 2014).

mod candidates;
mod found;
mod state;
mod trials;

pub use found::{Dependence, Dependent, Orders};
pub use state::SharedState;

use crate::runs::{FIRST_TIMEOUT, Plan, labels, runnable};
use candidates::{conflicts, count_permutations, permutations};
use state::{Observer, State};
use trials::Trials;
use value_spectra_runner::{Attempt, Build, Ordered, Progress, Result, Sequence, Snapshot, Test};

/// Which orders to try, beside the usual one.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub enum Algorithm {
    Reverse,
    Random {
        rounds: usize,
        seed: u64,
    },
    /// Every order of up to `length` tests.
    Permutations {
        length: usize,
    },
    /// Of those, the ones in which a test reads what an earlier one writes.
    Aware {
        length: usize,
    },
}

/// A search to make in a build that was made for it.
#[allow(missing_docs)]
pub struct Search<'a> {
    pub build: &'a Build,
    pub snapshot: &'a Snapshot,
    pub plan: &'a Plan,
    pub algorithm: Algorithm,
    /// The most orders to try in one test program.
    pub max_runs: usize,
    pub progress: &'a dyn Progress,
}

/// An algorithm would start more processes than it may.
#[derive(Debug, thiserror::Error)]
#[error("this would try {orders} orders of the tests of {target}, which is more than {limit}")]
pub struct TooManyRuns {
    target: String,
    orders: usize,
    limit: usize,
}

impl Search<'_> {
    /// The tests of each program.
    fn programs(&self) -> Vec<Vec<&Test>> {
        let tests = runnable(self.build);
        let programs = tests.chunk_by(|test, next| test.shares_process_with(next));
        programs.filter(|tests| tests.len() > 1).map(<[_]>::to_vec).collect()
    }

    /// Refuses a search that is too long, before it starts.
    pub fn check(&self) -> std::result::Result<(), TooManyRuns> {
        self.programs().iter().try_for_each(|tests| {
            let orders = match self.algorithm {
                Algorithm::Permutations { length } => count_permutations(tests.len(), length),
                Algorithm::Random { rounds, .. } => rounds,
                Algorithm::Reverse | Algorithm::Aware { .. } => 0,
            };
            let refusal =
                || TooManyRuns { target: tests[0].id.target.clone(), orders, limit: self.max_runs };
            if orders > self.max_runs { Err(refusal()) } else { Ok(()) }
        })
    }

    /// Runs one process at a time, since tests may share files.
    pub fn run(&self) -> Result<Orders> {
        let (observer, labels) = (Observer::new(&self.build.catalog), labels(&self.build.tests));
        let mut ordered = Ordered::new(self.build, self.snapshot);
        let mut found = Orders { tests: runnable(self.build).len(), ..Orders::default() };
        for tests in self.programs() {
            self.progress
                .status("Reordering", &format!("{} tests of {}", tests.len(), tests[0].id.target));
            let mut trials = Trials::new(&mut ordered, &observer, self.plan, &tests);
            let orders = self.orders(&mut trials, tests.len(), &mut found.notes)?;
            for (index, order) in orders.iter().enumerate() {
                trials.try_order(order)?;
                self.progress.detail(&format!("{} of {} orders", index + 1, orders.len()));
            }
            trials.conclude(&|test| labels[&test.id].clone(), &mut found)?;
        }
        Ok(found)
    }

    fn orders(
        &self,
        trials: &mut Trials<'_, '_>,
        tests: usize,
        notes: &mut Vec<String>,
    ) -> Result<Vec<Vec<usize>>> {
        let usual: Vec<_> = (0..tests).collect();
        let reversed = || (0..tests).rev().collect();
        trials.try_order(&usual)?;
        Ok(match self.algorithm {
            Algorithm::Reverse => vec![reversed()],
            Algorithm::Random { rounds, seed } => {
                let mut random = fastrand::Rng::with_seed(seed);
                let mut orders = vec![usual; rounds];
                orders.iter_mut().for_each(|order| random.shuffle(order));
                orders
            }
            Algorithm::Permutations { length } => {
                permutations(tests, length, usize::MAX, &|_, _| true)
            }
            Algorithm::Aware { length } => {
                let (pairs, crowded) =
                    conflicts(&trials.all_accesses(self.progress)?, self.max_runs);
                let affects = |writer, reader| pairs.contains(&(writer, reader));
                let mut orders =
                    permutations(tests, length, tests + self.max_runs, &affects).split_off(tests);
                if orders.len() >= self.max_runs {
                    notes.push(format!(
                        "only the {} shortest orders were tried (--max-runs)",
                        orders.len()
                    ));
                }
                notes.extend(crowded.iter().map(|state| {
                    let name = match state {
                        State::Static(name) | State::Variable(name) => name.clone(),
                        State::File(path) => path.display().to_string(),
                    };
                    format!("too many tests use {name} to try each pair; they ran forwards and backwards")
                }));
                // With the usual order, this has every pair both ways, whatever state it shares.
                orders.push(reversed());
                orders
            }
        })
    }
}

/// Runs `tests`, which are of one program, once and in this order.
pub fn run_in_order(
    build: &Build,
    snapshot: &Snapshot,
    plan: &Plan,
    tests: &[&Test],
) -> Result<Sequence> {
    let seed = tests.last().and_then(|last| plan.seed(last, 0));
    Ordered::new(build, snapshot)
        .run(tests, &Attempt::new(seed, plan.timeout.unwrap_or(FIRST_TIMEOUT)))
}
