//! Varies a text by its tokens, and joins it with other texts, so that the input of a parser stays valid.

use fastrand::Rng;

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Word,
    Number,
    Blanks,
    /// Any other character, which is a token by itself.
    Mark,
}

fn class(token: &str) -> Class {
    match token.chars().next().unwrap_or_default() {
        letter if letter.is_ascii_digit() => Class::Number,
        letter if letter.is_alphabetic() || letter == '_' => Class::Word,
        ' ' | '\t' => Class::Blanks,
        _ => Class::Mark,
    }
}

fn tokens(mut text: &str) -> Vec<&str> {
    let mut all = Vec::new();
    while let Some(first) = text.chars().next() {
        let goes_on = |&(at, _): &(usize, char)| match (class(text), class(&text[at..])) {
            (Class::Mark, _) => false,
            (own, next) => own == next || (own, next) == (Class::Word, Class::Number),
        };
        let last = text.char_indices().take_while(goes_on).last().unwrap_or((0, first));
        let (token, rest) = text.split_at(last.0 + last.1.len_utf8());
        all.push(token);
        text = rest;
    }
    all
}

/// Where the group that opens at `start` ends: at its bracket or quote. Any other token is a group by itself.
fn group_end(tokens: &[&str], start: usize) -> usize {
    let (open, mut depth) = (tokens[start], 0);
    let pairs = ["()", "[]", "{}", "<>", "\"\"", "''"];
    let Some(close) = pairs.iter().find_map(|pair| pair.strip_prefix(open)) else {
        return start + 1;
    };
    let closes = |token: &&str| {
        depth += if *token == close { -1 } else { i32::from(*token == open) };
        depth < 0
    };
    tokens[start + 1..].iter().position(closes).map_or(start + 1, |inner| start + inner + 2)
}

/// `text` with one change, which may take a part of `other`.
pub(super) fn varied(random: &mut Rng, text: &str, other: &str) -> Option<String> {
    let (mut own, others) = (tokens(text), tokens(other));
    let at = random.choice(0..own.len())?;
    let (token, end) = (own[at], group_end(&own, at));
    let mut place_in_other = |fits: &dyn Fn(&str) -> bool| {
        random.choice(Vec::from_iter((0..others.len()).filter(|&at| fits(others[at]))))
    };
    let (same, alike) = (
        place_in_other(&|each| each == token),
        place_in_other(&|each| class(each) == class(token)),
    );
    let line = |tokens: &[&str], at: usize| {
        let start = tokens[..at].iter().rposition(|each| *each == "\n").map_or(0, |at| at + 1);
        start
            ..tokens[at..]
                .iter()
                .position(|each| *each == "\n")
                .map_or(tokens.len(), |more| at + more + 1)
    };
    match random.u8(..9) {
        0 | 1 => own[at] = others[alike?],
        2 => _ = own.splice(at..end, others[same?..group_end(&others, same?)].iter().copied()),
        3 => _ = own.splice(at.., others[same?..].iter().copied()),
        4 => _ = own.drain(at..end),
        // As far as the next such token is one item of a list, with its separator.
        5 => {
            let next = own[at + 1..]
                .iter()
                .position(|each| *each == token)
                .map_or(end, |more| at + 1 + more);
            own.splice(at..at, own[at..next].to_vec());
        }
        6 if end > at + 1 => {
            let inner = own[at..end].to_vec();
            own.splice(at + 1..end - 1, inner);
        }
        6 => own.insert(at, token),
        7 => {
            let (start, added) = (line(&own, at).start, &others[line(&others, alike?)]);
            own.splice(
                start..start,
                added.iter().copied().chain((added.last() != Some(&"\n")).then_some("\n")),
            );
        }
        _ => _ = own.drain(line(&own, at)),
    }
    Some(own.concat())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tokens_make_up_their_text() {
        assert_eq!(tokens("é1 12a  ((\n"), ["é1", " ", "12", "a", "  ", "(", "(", "\n"]);
    }

    #[test]
    fn words_groups_and_lines_of_another_text_are_taken_whole() {
        let random = &mut Rng::with_seed(1);
        let all =
            Vec::from_iter((0..3000).filter_map(|_| varied(random, "f(a, b, c)\n", "upper(g(1))")));
        for wanted in [
            "upper(a, b, c)\n",
            "f(g(1))\n",
            "f(a, b, b, c)\n",
            "f((a, b, c))\n",
            "upper(g(1))\nf(a, b, c)\n",
        ] {
            assert!(all.iter().any(|each| each == wanted), "{wanted}");
        }
    }
}
