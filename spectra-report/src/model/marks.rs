//! Which characters differ between a line of the base and one of the new version.

use value_spectra_compare::internal::Line;

/// Each text in three parts, of which only the middle ones differ.
fn parts(texts: [&str; 2]) -> [[&str; 3]; 2] {
    let alike = |pairs: &mut dyn Iterator<Item = (char, char)>| {
        pairs.take_while(|pair| pair.0 == pair.1).map(|pair| pair.0.len_utf8()).sum::<usize>()
    };
    let start = alike(&mut texts[0].chars().zip(texts[1].chars()));
    let end = alike(&mut texts[0][start..].chars().rev().zip(texts[1][start..].chars().rev()));
    texts.map(|text| [&text[..start], &text[start..text.len() - end], &text[text.len() - end..]])
}

/// For each of `lines` that is one of a pair, its three parts.
pub(crate) fn differing_parts(lines: &[Line]) -> Vec<Option<[&str; 3]>> {
    let (mut all, sign) =
        (vec![None; lines.len()], |at: usize| lines.get(at).and_then(|line| line.sign));
    for at in 0..lines.len() {
        // The lines of a longer hunk need not correspond.
        let is_alone = sign(at.wrapping_sub(1)) != Some('-') && sign(at + 2) != Some('+');
        if [sign(at), sign(at + 1)] == [Some('-'), Some('+')] && is_alone {
            [all[at], all[at + 1]] = parts([&lines[at].text, &lines[at + 1].text]).map(Some);
        }
    }
    all
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_middle_is_what_differs_even_where_the_ends_overlap() {
        assert_eq!(super::parts(["é(400)", "é(500)"]), [["é(", "4", "00)"], ["é(", "5", "00)"]]);
        assert_eq!(super::parts(["aa", "aaa"]), [["aa", "", ""], ["aa", "a", ""]]);
    }
}
