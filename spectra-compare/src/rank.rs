//! Joins the findings of all tests into one ranked root for each cause.

use crate::comparer::Comparer;
use crate::finding::{Finding, Suspect};
use crate::identity::NEW;
use crate::result::{Conclusion, Place, Totals};
use crate::root::{Kind, Reach, Root};
use crate::verdict::Verdict;
use petgraph::graphmap::DiGraphMap;
use petgraph::visit::{Bfs, Walker};
use rustc_hash::{FxHashMap, FxHashSet};
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use value_spectra::internal::Capture;

/// A finding that names some function, with the index of its test.
#[derive(Clone, Copy)]
struct Vote<'v> {
    test: usize,
    finding: &'v Finding,
    suspect: &'v Suspect,
}

impl Comparer<'_> {
    /// Joins the verdicts of all tests.
    pub fn conclude(&self, mut verdicts: Vec<Verdict>) -> Conclusion {
        verdicts.sort_by(|a, b| a.test.id.cmp(&b.test.id));
        label_tests(&mut verdicts);
        let roots = self.roots(&verdicts);
        let catalog = self.identities.catalogs[NEW];
        let called: FxHashSet<_> = verdicts.iter().flat_map(|verdict| &verdict.called).collect();
        let blamed: FxHashSet<_> =
            roots.iter().flat_map(|root| root.spread.iter().chain([&root.function])).collect();
        let (mut not_run, mut no_difference) = (Vec::new(), Vec::new());
        for function in catalog
            .functions
            .iter()
            .filter(|function| function.is_product() && function.is_recorded)
        {
            match self.identities.id(NEW, &function.key).filter(|&id| self.identities.is_edited(id))
            {
                Some(id) if !called.contains(&id) => not_run.push(Place::from(function)),
                Some(id) if self.identities.is_shared(id) && !blamed.contains(&function.path) => {
                    no_difference.push(Place::from(function))
                }
                _ => {}
            }
        }
        let noise: BTreeSet<_> = verdicts
            .iter()
            .flat_map(|verdict| &verdict.noise)
            .map(|(id, path)| (self.identities.function(*id).path.clone(), path.clone()))
            .chain(verdicts.iter().flat_map(|verdict| {
                verdict.noisy_outputs.iter().map(|path| (verdict.test.target.clone(), path.clone()))
            }))
            .collect();
        let mut capture = Capture::default();
        verdicts.iter().for_each(|verdict| capture += verdict.capture);
        let limited = catalog.functions.iter().filter(|function| function.is_product());
        Conclusion {
            capture: Totals::new(catalog, capture),
            reached_product: called.iter().any(|&&id| self.identities.function(id).is_product()),
            not_run,
            no_difference,
            limited: limited
                .filter_map(|function| Some((function.into(), function.limit.clone()?)))
                .collect(),
            noise: noise.into_iter().collect(),
            rule_uses: (0..self.rules.ignore.len() + self.rules.accepted.len())
                .map(|rule| {
                    verdicts.iter().filter(|verdict| verdict.used_rules.contains(&rule)).count()
                })
                .collect(),
            notes: catalog.limits.clone(),
            set_aside: vec![],
            versions: self.identities.catalogs.map(|catalog| catalog.label.clone()),
            roots,
            tests: verdicts.into_iter().map(|verdict| verdict.test).collect(),
        }
    }

    /// Takes the function with the most votes, strikes the findings it explains, and goes on.
    fn roots(&self, verdicts: &[Verdict]) -> Vec<Root> {
        let mut votes = BTreeMap::<&str, Vec<Vote<'_>>>::new();
        for (test, verdict) in verdicts.iter().enumerate() {
            for finding in &verdict.findings {
                finding.suspects.iter().for_each(|suspect| {
                    votes.entry(&suspect.root.function).or_default().push(Vote {
                        test,
                        finding,
                        suspect,
                    })
                });
            }
        }
        let mut roots = Vec::new();
        while let Some(winner) = votes
            .iter()
            .min_by_key(|(_, votes)| self.standing(votes))
            .map(|(function, _)| *function)
        {
            let won = votes.remove(winner).unwrap_or_default();
            let explained: FxHashSet<_> =
                won.iter().map(|vote| std::ptr::from_ref(vote.finding)).collect();
            let is_explained =
                |vote: &Vote<'_>| explained.contains(&std::ptr::from_ref(vote.finding));
            let findings = |votes: &[Vote<'_>]| {
                votes
                    .iter()
                    .filter(|vote| vote.finding.reach > Reach::Structural && is_explained(vote))
                    .count()
            };
            let is_rival = |votes: &[Vote<'_>]| {
                findings(&won) > 0
                    && findings(votes) == findings(&won)
                    && self.is_changed(votes) >= self.is_changed(&won)
            };
            let rivals: Vec<_> = votes
                .extract_if(.., |_, votes| is_rival(votes))
                .map(|(_, votes)| self.root(&votes, verdicts))
                .collect();
            let mut named: Vec<_> =
                std::iter::once(self.root(&won, verdicts)).chain(rivals).collect();
            let functions: Vec<_> = named.iter().map(|root| root.function.clone()).collect();
            named.iter_mut().for_each(|root| {
                root.alternatives =
                    functions.iter().filter(|other| **other != root.function).cloned().collect()
            });
            roots.append(&mut named);
            votes.values_mut().for_each(|votes| votes.retain(|vote| !is_explained(vote)));
            votes.retain(|_, votes| !votes.is_empty());
        }
        roots
    }

    /// Less is better. A source change only breaks ties.
    fn standing(&self, votes: &[Vote<'_>]) -> impl Ord + use<> {
        let real = || votes.iter().filter(|vote| vote.finding.reach > Reach::Structural);
        let tests: BTreeSet<_> = real().map(|vote| vote.test).collect();
        let reach = votes.iter().map(|vote| vote.finding.reach).max();
        let is_container = real().any(|vote| {
            vote.suspect.root.kind == Kind::Container && vote.finding.suspects.len() == 1
        });
        let places = real()
            .map(|vote| {
                vote.finding.suspects.iter().position(|suspect| std::ptr::eq(suspect, vote.suspect))
            })
            .min();
        (
            Reverse((reach, tests.len(), self.is_changed(votes), is_container, real().count())),
            places,
        )
    }

    fn is_changed(&self, votes: &[Vote<'_>]) -> bool {
        votes.first().is_some_and(|vote| self.identities.may_have_changed(vote.suspect.function))
    }

    /// One root from a function's votes, with the values of the test that shows it most plainly.
    fn root(&self, votes: &[Vote<'_>], verdicts: &[Verdict]) -> Root {
        let length = |root: &Root| {
            root.input.iter().map(|slot| slot.1.len()).sum::<usize>() + 20 * root.differences.len()
        };
        let best = votes.iter().min_by_key(|vote| {
            (
                vote.suspect.is_abridged,
                Reverse(vote.finding.reach),
                vote.suspect.root.kind != Kind::Container,
                length(&vote.suspect.root),
            )
        });
        let best = best.expect("a function has a vote");
        let counted = || {
            votes.iter().filter(|vote| {
                vote.finding.reach > Reach::Structural || best.finding.reach == Reach::Structural
            })
        };
        let others: BTreeSet<_> =
            counted().map(|vote| vote.test).filter(|&test| test != best.test).collect();
        let tests = std::iter::once(best.test)
            .chain(others)
            .map(|test| verdicts[test].test.label.clone())
            .collect();
        let source = self
            .identities
            .versions(best.suspect.function)
            .map(|version| version.map(|function| function.source.clone()).unwrap_or_default());
        let (spread, spread_edges) = spread(votes);
        let behaviours =
            votes.iter().flat_map(|vote| &vote.suspect.root.behaviours).copied().collect();
        Root {
            reach: best.finding.reach,
            tests,
            spread,
            spread_edges,
            source,
            behaviours,
            ..best.suspect.root.clone()
        }
    }
}

/// The functions that a deviation went on to change, over all tests, nearest first; and the steps
/// from one to the next.
fn spread(votes: &[Vote<'_>]) -> (Vec<String>, Vec<(String, String)>) {
    let mut graph = DiGraphMap::<&str, ()>::new();
    let origin = graph.add_node(&votes[0].suspect.root.function);
    for vote in votes {
        vote.suspect.root.spread.iter().fold(origin, |callee, caller| {
            graph.add_edge(callee, caller, ());
            caller
        });
    }
    let edges = graph.all_edges().map(|(callee, caller, _)| (callee.to_owned(), caller.to_owned()));
    (Bfs::new(&graph, origin).iter(&graph).skip(1).map(str::to_owned).collect(), edges.collect())
}

/// Where names collide, a test is referred to with its package and target.
fn label_tests(verdicts: &mut [Verdict]) {
    let mut counts = FxHashMap::<String, usize>::default();
    verdicts.iter().for_each(|verdict| *counts.entry(verdict.test.name.clone()).or_default() += 1);
    for Verdict { test, .. } in verdicts.iter_mut().filter(|verdict| counts[&verdict.test.name] > 1)
    {
        test.label = test.id.to_string();
    }
}
