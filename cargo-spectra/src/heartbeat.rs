//! A line now and then on how far a long step is, for a log in which nothing can be redrawn.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

/// The log gets a line after so long without one, and a test that has run for so long is slow.
const EVERY: Duration = Duration::from_secs(30);

pub struct Heartbeat {
    /// When the step began, and when the log last got a line. Nothing between commands.
    times: Option<[Instant; 2]>,
    detail: String,
    /// How many tests are done, and of how many.
    counts: Option<[usize; 2]>,
    /// When each test began that is running.
    pub running: BTreeMap<String, Instant>,
}

impl Heartbeat {
    /// For a step that begins `now`, or for none.
    pub fn new(now: Option<Instant>) -> Heartbeat {
        Heartbeat {
            times: now.map(|now| [now; 2]),
            detail: String::new(),
            counts: None,
            running: BTreeMap::new(),
        }
    }

    pub fn detail(&mut self, text: &str) {
        (self.detail, self.counts) = (text.to_owned(), None);
    }

    pub fn advance(&mut self, done: usize, total: usize) {
        self.counts = Some([done, total]);
    }

    /// What to print `now`, if anything is due.
    pub fn line(&mut self, now: Instant) -> Option<String> {
        let [began, printed] = self.times.as_mut().filter(|times| now - times[1] >= EVERY)?;
        *printed = now;
        let spent = now - *began;
        let mut phrases = vec![format!("{} so far", rounded(spent))];
        match self.counts {
            Some([done, total]) => {
                phrases.push(format!("{done} of {total} tests done"));
                let left = (done > 0)
                    .then(|| spent.mul_f64(total.saturating_sub(done) as f64 / done as f64));
                phrases.extend(left.map(|left| format!("about {} left", rounded(left))));
            }
            None => phrases.extend((!self.detail.is_empty()).then(|| self.detail.clone())),
        }
        let slow = self.running.iter().filter(|test| now - *test.1 >= EVERY);
        phrases.extend(
            slow.map(|(name, began)| format!("{name} has run for {}", rounded(now - *began))),
        );
        Some(phrases.join("; "))
    }
}

fn rounded(time: Duration) -> String {
    match time.as_secs() {
        seconds @ ..120 => format!("{seconds} s"),
        seconds => format!("{} min", (seconds + 30) / 60),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_is_due_twice_a_minute_with_the_time_left_and_the_slow_tests() {
        let start = Instant::now();
        let at = |seconds| start + Duration::from_secs(seconds);
        let mut beat = Heartbeat::new(Some(start));
        beat.advance(10, 70);
        beat.running.extend([("slow".to_owned(), at(5)), ("quick".to_owned(), at(39))]);
        let expected = "40 s so far; 10 of 70 tests done; about 4 min left; slow has run for 35 s";
        assert_eq!(
            [29, 40, 69].map(|time| beat.line(at(time))),
            [None, Some(expected.to_owned()), None]
        );
        assert_eq!(Heartbeat::new(None).line(at(99)), None);
    }
}
