//! Varies the seeds in rounds, and spends most on the edits that the fewest inputs have reached.
//! What a round does depends only on the rounds before it, so a search can be repeated.

use super::approach::Approach;
use super::clock::Clock;
use super::corpus::{Corpus, Entry};
use super::finding::{Finding, Inquiry, Sign, Verdict, difference, is_breakdown};
use super::mutate::{LARGE, Mutator};
use super::rig::Rig;
use super::seed::Hole;
use super::seeds::Seeds;
use super::trail::{Agreement, LEAST_INPUTS, Trail};
use fastrand::Rng;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::time::Duration;
use value_spectra::internal::batch::{Batch, Ending, Literal, Report, Varied};
use value_spectra_runner::{Progress, Result, in_parallel};

const BATCHES: usize = 16;
/// A seed whose own input takes more steps or milliseconds than this is too slow to vary.
pub(super) const OWN_LIMITS: [u64; 2] = [3_000_000, 1000];
/// The search ends after so many rounds with nothing new, or as many as it took until then.
const LEAST_PATIENCE: usize = 16;
/// Once so many inputs have run through each masked root, so many rounds with nothing new end the search.
const PLENTY: u64 = 10_000;
const LAST_ROUNDS: usize = 4;
/// So many differences are looked into at one observation, and so many are kept in all. As many again
/// may be new panics or hangs, which one change that shows everywhere must not crowd out.
const MAX_INQUIRIES: usize = 4;
const MAX_FINDINGS: usize = 48;
/// After so many runs with a large number that the base did not finish, such numbers are seldom tried.
const MAX_OVERRUNS: u32 = 16;

pub(super) struct Search<'s> {
    rig: &'s Rig,
    seeds: &'s mut Seeds,
    jobs: usize,
    random: Rng,
    clock: Clock,
    time: Duration,
    pub approach: Approach,
    /// By the index of each seed that can be varied.
    pub corpora: BTreeMap<usize, Corpus>,
    /// For each probe at an edit, how many inputs have passed it.
    pub passes: BTreeMap<u32, u64>,
    pub runs: u64,
    /// How many of those ran an edited line.
    pub runs_through_edits: u64,
    /// Each with the probes at edits that it passes.
    pub findings: Vec<(Finding, BTreeSet<u32>)>,
    /// The seeds that cannot run as their test does.
    pub left_out: Vec<usize>,
    /// The masked roots to settle. Without any, every difference is of interest.
    trails: &'s [Trail],
    /// After it, the search only goes on for a masked root that has had too few inputs.
    usual_time: Duration,
    pub agreement: Agreement,
    /// The probes at edits that an input passed whose difference was not looked into.
    pub unexamined: BTreeSet<u32>,
    inquiries: BTreeMap<(usize, Sign), usize>,
    /// How many such runs each seed has had.
    overruns: BTreeMap<usize, u32>,
    features: HashSet<(u32, bool)>,
    /// How many inputs did something new at the nearest step to an edit that none has run.
    advances: usize,
}

impl<'s> Search<'s> {
    pub fn new(
        rig: &'s Rig,
        seeds: &'s mut Seeds,
        (targets, approach): (BTreeSet<u32>, Approach),
        jobs: usize,
        seed: u64,
        time: Duration,
    ) -> Search<'s> {
        Search {
            rig,
            seeds,
            jobs,
            random: Rng::with_seed(seed),
            clock: Clock::start(),
            time,
            approach,
            corpora: BTreeMap::new(),
            passes: targets.into_iter().map(|probe| (probe, 0)).collect(),
            runs: 0,
            runs_through_edits: 0,
            findings: vec![],
            left_out: vec![],
            trails: &[],
            usual_time: time,
            agreement: Agreement::default(),
            unexamined: BTreeSet::new(),
            inquiries: BTreeMap::new(),
            overruns: BTreeMap::new(),
            features: HashSet::new(),
            advances: 0,
        }
    }

    /// Looks only for inputs that show these masked roots.
    pub fn along(
        self,
        trails: &'s [Trail],
        agreement: Agreement,
        usual_time: Duration,
    ) -> Search<'s> {
        Search { trails, agreement, usual_time, ..self }
    }

    fn is_out_of_time(&self) -> bool {
        self.clock.spent() >= self.time
    }

    /// It grows when the search gets on. While no input has run an edited line, only coming nearer one counts.
    fn knowledge(&self) -> usize {
        let has_arrived = self.passes.is_empty() || self.runs_through_edits > 0;
        self.advances + if has_arrived { self.features.len() } else { 0 }
    }

    /// Whether inputs have run through a masked root, but too few to clear it.
    fn lacks_inputs(&self) -> bool {
        self.trails.iter().any(|trail| {
            trail.causes.iter().all(|probe| self.passes[probe] > 0)
                && self.agreement.through(trail) < LEAST_INPUTS
        })
    }

    /// After how many rounds with nothing new the search ends, where the last news came in this round.
    fn patience(&self, last_news: usize) -> usize {
        let is_found = |trail: &&Trail| self.findings.iter().any(|each| trail.is_among(&each.1));
        let open = Vec::from_iter(self.trails.iter().filter(|trail| !is_found(trail)));
        let is_all_found = match self.trails {
            [] => self.open_targets().is_empty() && !self.findings.is_empty(),
            _ => open.is_empty(),
        };
        if is_all_found && !self.trails.is_empty() && !self.lacks_inputs() {
            0
        } else if is_all_found {
            // Only a second effect of an edit is left to find.
            2
        } else if !open.is_empty()
            && open.iter().all(|trail| self.agreement.through(trail) >= PLENTY)
        {
            LAST_ROUNDS
        } else {
            LEAST_PATIENCE.max(last_news)
        }
    }

    /// `kept` has the inputs to try first, by the seed's key.
    pub fn run(
        &mut self,
        kept: &BTreeMap<u64, Vec<Varied>>,
        progress: &dyn Progress,
    ) -> Result<()> {
        self.start()?;
        let first = self
            .corpora
            .keys()
            .filter_map(|&seed| Some((seed, kept.get(&self.seeds.all[seed].key())?.clone())));
        self.round(first.collect())?;
        let mut last_news = 0;
        for round in 1.. {
            let patience = self.patience(last_news);
            if self.corpora.is_empty()
                || round > last_news + patience
                || self.is_out_of_time()
                || (self.clock.spent() >= self.usual_time && round > 1 && !self.lacks_inputs())
            {
                break;
            }
            let (known, batches) = (
                (self.knowledge(), self.findings.len()),
                Vec::from_iter((0..BATCHES).map(|_| self.batch())),
            );
            self.round(batches)?;
            if self.findings.len() > known.1 && self.findings.len() < 3
                || self.knowledge() > known.0 && patience > 2
            {
                last_news = round;
            }
            let reached = self.passes.values().filter(|&&passes| passes > 0).count();
            progress.detail(&format!(
                "{} inputs, {reached} of {} edits reached, {} found",
                self.runs,
                self.passes.len(),
                self.findings.len()
            ));
        }
        Ok(())
    }

    /// Runs each seed as it is. What differs even so, the comparison has already judged.
    fn start(&mut self) -> Result<()> {
        let compiled = Vec::from_iter(
            (0..self.seeds.all.len()).filter(|&seed| self.rig.drivers[seed].is_some()),
        );
        let own = in_parallel(&compiled, self.jobs, |&seed| {
            let own = &self.seeds.all[seed].own_input;
            let batch = |runs| Batch {
                limits: OWN_LIMITS,
                is_verbose: false,
                inputs: vec![own.clone(); runs],
            };
            let mut reports = self.rig.run_both(seed, &batch(1), 1)?.pop().unwrap_or_default();
            // A first run is often slow by itself.
            if reports[0].micros >= 1000 {
                let again = self.rig.run(seed, 0, &batch(3), 1)?;
                reports[0].micros = again.iter().map(|each| each.micros).min().unwrap_or(0);
            }
            Result::Ok(reports)
        })?;
        for (seed, reports) in compiled.into_iter().zip(own) {
            let (is_test, mut corpus) = (
                self.seeds.all[seed].is_test,
                Corpus::new(self.seeds.all[seed].holes(), &reports[0]),
            );
            if reports[0].ending >= if is_test { Ending::Failed } else { Ending::Unfinished } {
                self.left_out.extend(is_test.then_some(seed));
                continue;
            }
            while let Some((Sign::Value(place), _)) =
                difference(&reports, &corpus.masked).filter(|_| is_test)
            {
                corpus.masked.insert(place);
            }
            // Its own input is its first, even where the new version does not finish that.
            let input = self.seeds.all[seed].own_input.clone();
            corpus.entries.push(Entry {
                input: input.clone(),
                read: reports[0].read.clone(),
                ..Entry::default()
            });
            self.corpora.insert(seed, corpus);
            self.take(seed, &input, &reports)?;
        }
        Ok(())
    }

    /// The edits that no finding passes.
    fn open_targets(&self) -> Vec<u32> {
        self.passes
            .keys()
            .copied()
            .filter(|probe| self.findings.iter().all(|each| !each.1.contains(probe)))
            .collect()
    }

    /// Of a few that are drawn, the one that has the least `burden`.
    fn draw<T: Copy>(
        random: &mut Rng,
        all: &[T],
        draws: usize,
        burden: impl Fn(T) -> u64,
    ) -> Option<T> {
        (0..draws).filter_map(|_| random.choice(all).copied()).min_by_key(|&each| burden(each))
    }

    /// The probe whose inputs a batch varies, if any: at an edit that few have run, or just before one that none has.
    fn aim(&mut self) -> Option<u32> {
        let (reached, missed): (Vec<_>, Vec<_>) =
            self.open_targets().into_iter().partition(|probe| self.passes[probe] > 0);
        let Search { random, passes, approach, .. } = self;
        let missed = random.choice(missed).filter(|_| reached.is_empty() || random.bool());
        // Calls are only known by their names, so the nearest step may be on no true way.
        let step = missed.and_then(|target| {
            let skipped = random.u32(..).trailing_zeros() as usize / 2;
            approach.reached(target).take(1 + skipped).last()
        });
        step.or_else(|| Search::draw(random, &reached, 2, |probe| passes[&probe]))
            .filter(|_| random.u8(..4) > 0)
    }

    fn batch(&mut self) -> (usize, Vec<Varied>) {
        let aim = self.aim();
        let Search { random, corpora, seeds, overruns, .. } = self;
        let is_near = |entry: &&Entry| {
            aim.is_none_or(|probe| {
                entry.targets.contains(&probe) || entry.approach.contains(&probe)
            })
        };
        let mut near = Vec::from_iter(
            corpora
                .iter()
                .filter(|each| each.1.entries.iter().any(|entry| is_near(&entry)))
                .map(|each| *each.0),
        );
        near.extend(corpora.keys().filter(|_| near.is_empty()).collect::<Vec<_>>());
        let seed = Search::draw(random, &near, 3, |seed| corpora[&seed].burden())
            .expect("there is a seed");
        let corpus = &corpora[&seed];
        let (all, near) = (
            Vec::from_iter(&corpus.entries),
            Vec::from_iter(corpus.entries.iter().filter(is_near)),
        );
        // One seed's sizes are mostly the sizes of the others too, but not every number is a size.
        let shuns_large =
            overruns.contains_key(&seed) && overruns.values().sum::<u32>() >= MAX_OVERRUNS;
        let mut mutator =
            Mutator { random, dictionary: &seeds.dictionary, holes: &corpus.holes, shuns_large };
        let input = |_| {
            let pool = if near.is_empty() || mutator.random.u8(..8) == 0 { &all } else { &near };
            let burden = |entry: &Entry| {
                u64::from(!entry.is_infected) * 64 + u64::from((entry.steps / 2000 + 1).ilog2())
            };
            // The latest inputs have come the furthest.
            let start = if mutator.random.u8(..3) == 0 { pool.len().saturating_sub(3) } else { 0 };
            let parent = Search::draw(mutator.random, &pool[start..], 2, burden)
                .expect("a corpus has its seed's own input");
            let is_useful = |hole: &u32| match corpus.holes.get(hole) {
                // A program's script only has choices for what its tests set, and what it looks at.
                Some(Hole::Choice { .. }) => {
                    seeds.all[seed].program.is_none() && !corpus.leads_to_waiting(*hole)
                }
                _ => true,
            };
            let read = Vec::from_iter(parent.read.iter().copied().filter(is_useful));
            let inside = (mutator.random.u8(..3) == 0)
                .then(|| mutator.vary_inside(&parent.input, &read, &parent.texts));
            inside.flatten().unwrap_or_else(|| mutator.vary(&parent.input, &read))
        };
        (seed, (0..corpus.batch_size()).map(input).collect())
    }

    fn round(&mut self, batches: Vec<(usize, Vec<Varied>)>) -> Result<()> {
        let batch = |(seed, inputs)| (seed, self.corpora[&seed].batch(inputs));
        let batches = Vec::from_iter(batches.into_iter().map(batch));
        let run = |(seed, batch): &(usize, Batch)| {
            if self.is_out_of_time() { Ok(vec![]) } else { self.rig.run_both(*seed, batch, 1) }
        };
        for ((seed, batch), reports) in batches.iter().zip(in_parallel(&batches, self.jobs, run)?) {
            batch
                .inputs
                .iter()
                .zip(&reports)
                .try_for_each(|(input, reports)| self.take(*seed, input, reports))?;
        }
        Ok(())
    }

    fn targets_of(&self, report: &Report) -> BTreeSet<u32> {
        report
            .features
            .iter()
            .map(|feature| feature >> 8)
            .filter(|probe| self.passes.contains_key(probe))
            .collect()
    }

    /// Learns from one input.
    fn take(&mut self, seed: usize, input: &Varied, reports: &[Report; 2]) -> Result<()> {
        let (targets, [base, new]) = (self.targets_of(&reports[1]), reports);
        self.runs += 1;
        self.runs_through_edits += u64::from(!targets.is_empty());
        if base.ending >= Ending::Unfinished
            && input
                .values()
                .any(|value| matches!(value, Literal::Number(number) if *number > LARGE))
        {
            *self.overruns.entry(seed).or_default() += 1;
        }
        targets.iter().for_each(|probe| *self.passes.entry(*probe).or_default() += 1);
        let corpus = self.corpora.get_mut(&seed).expect("only a seed with a corpus is run");
        if let Some(entry) = corpus.add(input, reports) {
            entry.targets = targets.clone();
            entry.approach = self.approach.pass(new.features.iter().map(|feature| feature >> 8));
            let missed = self.passes.iter().filter(|each| *each.1 == 0);
            let mut nearest = missed.filter_map(|each| self.approach.reached(*each.0).next());
            let is_new = new
                .features
                .iter()
                .any(|&feature| !self.features.contains(&(feature, entry.is_infected)));
            self.advances +=
                usize::from(is_new && nearest.any(|step| entry.approach.contains(&step)));
            self.features
                .extend(new.features.iter().map(|&feature| (feature, base.locals != new.locals)));
            new.operands.iter().for_each(|operand| self.seeds.dictionary.near.add(operand));
        }
        let is_settling = !self.trails.is_empty();
        let Some((sign, _)) = difference(reports, &corpus.masked) else {
            if is_settling {
                self.agreement.add((seed, input), reports, &corpus.masked, &targets);
            }
            return Ok(());
        };
        let inquiries = self.inquiries.entry((seed, sign)).or_default();
        // A process that died has not said which probes it passed, so it may have passed any.
        let has_died = new.ending >= Ending::Unfinished && new.steps == 0;
        let targets =
            if is_settling && has_died { self.passes.keys().copied().collect() } else { targets };
        let is_explained = |(earlier, own): &(Finding, BTreeSet<u32>)| {
            self.seeds.are_alike(earlier.seed, seed)
                && earlier.sign == sign
                && own.is_subset(&targets)
        };
        if (is_settling && targets.is_empty()) || self.findings.iter().any(is_explained) {
            return Ok(());
        }
        if *inquiries >= MAX_INQUIRIES
            || self.findings.len() >= MAX_FINDINGS * (1 + usize::from(is_breakdown(reports)))
            || self.clock.spent() >= self.time
        {
            // A busy machine also leaves a run unfinished.
            self.unexamined.extend(targets.iter().filter(|_| new.ending < Ending::Unfinished));
            return Ok(());
        }
        *inquiries += 1;
        match (
            (Inquiry { rig: self.rig, seed, corpus, reshaped: &self.seeds.reshaped })
                .judge(input, sign)?,
            sign,
        ) {
            (Verdict::Found(finding), _) => {
                let own = self.targets_of(&finding.reports[1]);
                let targets = if is_settling && own.is_empty() { targets } else { own };
                self.findings.push((*finding, targets));
            }
            (Verdict::Meaningless, Sign::Value(place)) => _ = corpus.masked.insert(place),
            _ => {}
        }
        Ok(())
    }
}
