//! Puts both versions of each edited function in one text, behind a switch that a process sets as it starts.

use super::lexing::lex;
use super::splice::{Splice, Spliced};
use super::unit::{Kind, Level, Unit};
use super::walker::Rewritten;

impl Rewritten {
    /// It, with the bodies of `base` beside those that differ. Both are instrumented already, so a run
    /// records what it would in a build of its own. A process that is told of no version notes in the
    /// folder `log` that it got there.
    pub fn switched(mut self, base: &Rewritten, log: &str) -> Rewritten {
        let is_recorded =
            |unit: &&Unit| unit.kind == Kind::Function && unit.level != Level::Off && !unit.is_test;
        let (mut splices, mut bodies) = (Vec::new(), Vec::<std::ops::Range<usize>>::new());
        for new in self.units.iter().filter(is_recorded) {
            let old = base
                .units
                .iter()
                .find(|old| old.key == new.key && old.fingerprint != new.fingerprint);
            // A function within another is switched with that one.
            let is_inner = bodies.last().is_some_and(|outer| outer.contains(&new.body.start));
            if let Some(Ok(old)) =
                old.filter(|_| !is_inner).map(|old| lex(&base.text[old.body.clone()]))
            {
                // As tokens, the old body has no comments, and moves no line.
                let opening =
                    format!("{{ match __spectra::runs_base({log:?}) {{ true => {old}, false =>");
                splices.extend([
                    Splice::insert(new.body.start, opening),
                    Splice::insert(new.body.end, "} }"),
                ]);
                bodies.push(new.body.clone());
            }
        }
        proc_macro2::extra::invalidate_current_thread_spans();
        let spliced = Spliced::new(&self.text, 0..self.text.len(), &splices);
        self.units.iter_mut().for_each(|unit| unit.move_with(&spliced));
        self.switches = bodies.iter().map(|body| spliced.moved(body)).collect();
        Rewritten { text: spliced.text, ..self }
    }
}

#[cfg(test)]
mod tests {
    use super::super::{Settings, rewrite};

    #[test]
    fn only_an_outer_edited_body_gets_a_switch_and_no_line_moves() {
        let base = "fn a() -> u8 {\n fn inner() -> u8 { 1 } // one\n inner()\n}\nfn b() {}\n#[test] fn c() { 1; }";
        let (place, settings) = Settings::standalone(2021, None);
        let [old, new] =
            [base, &base.replace('1', "2")].map(|text| rewrite(text, &place, &settings).unwrap());
        let both = new.switched(&old, "log");
        assert!(syn::parse_file(&both.text).is_ok(), "{}", both.text);
        assert_eq!((both.text.matches("runs_base").count(), both.text.lines().count()), (1, 6));
        assert_eq!(both.switches, [both.units[0].body.clone()]);
    }
}
