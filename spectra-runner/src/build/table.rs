//! Rows of arguments, as a spreadsheet saves them.

use csv::StringRecord;

/// A row's line, and its cells.
type Row = (u64, Vec<String>);

/// The rows of `text`, without blank ones and comments. `usual` separates cells, unless the text
/// shows that another mark does.
pub(super) fn rows(text: &str, usual: u8) -> Result<Vec<Row>, String> {
    let first = text.lines().next().unwrap_or_default();
    let declared =
        first.trim_start_matches('"').strip_prefix("sep=").and_then(|rest| rest.bytes().next());
    // The blank line that is left keeps the numbers of the others.
    let text = if declared.is_some() { &text[first.len()..] } else { text };
    let mut found = records(text, declared.unwrap_or(usual))?;
    for other in [b';', b'\t'].into_iter().filter(|&other| other != usual && declared.is_none()) {
        let by_other = records(text, other)?;
        let starts_so = found.iter().filter(|record| record[0].contains(char::from(other))).count();
        if starts_so * 2 > found.len() || (is_table(&by_other) && !is_table(&found)) {
            found = by_other;
            break;
        }
    }
    if let [first, rest @ ..] = &found[..]
        && is_table(rest)
        && first.iter().skip(1).all(str::is_empty)
        && first[0].trim().contains(' ')
        && !rest.iter().any(|record| record.iter().skip(1).all(str::is_empty))
    {
        return Err(format!(
            "line {} looks like a title, since the rows under it have {} cells; start it with `# ` to leave it out, or move it down if it is an input",
            line(first),
            rest[0].len()
        ));
    }
    Ok(found
        .iter()
        .map(|record| (line(record), record.iter().map(str::to_owned).collect()))
        .collect())
}

fn line(record: &StringRecord) -> u64 {
    record.position().map_or(0, csv::Position::line)
}

fn is_table(records: &[StringRecord]) -> bool {
    records.len() > 1
        && records.iter().all(|record| record.len() > 1 && record.len() == records[0].len())
}

fn records(text: &str, delimiter: u8) -> Result<Vec<StringRecord>, String> {
    let reader = csv::ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .delimiter(delimiter)
        .from_reader(text.as_bytes());
    let mut records: Vec<_> =
        reader.into_records().collect::<csv::Result<_>>().map_err(|error| error.to_string())?;
    // `#fff` may be an argument, so a comment needs its space.
    records.retain(|record| {
        !record[0].starts_with("# ") && record.iter().any(|cell| !cell.trim().is_empty())
    });
    Ok(records)
}

#[cfg(test)]
mod tests {
    fn cells(text: &str) -> Result<Vec<String>, String> {
        Ok(super::rows(text, b',')?.into_iter().map(|row| row.1.join("|")).collect())
    }

    #[test]
    fn each_way_to_save_a_table_gives_its_cells() {
        for text in [
            "add,\"1,5\"\n#fff,2\n",
            "add;1,5\n#fff;2\n",
            "add\t1,5\n#fff\t2\n",
            "sep=;\nadd;1,5\n#fff;2\n",
            "\"sep=|\"\nadd|1,5\n#fff|2\n",
            "# Exported today, by hand;\n;\nadd;1,5\n#fff;2\n",
        ] {
            assert_eq!(cells(text).unwrap(), ["add|1,5", "#fff|2"], "{text}");
        }
        assert_eq!(cells("1,5;a\n2;b\n").unwrap(), ["1,5|a", "2|b"]);
        assert_eq!(cells("run,a;b\nrun,c;d\n").unwrap(), ["run|a;b", "run|c;d"]);
    }

    #[test]
    fn a_title_is_refused_and_a_short_row_is_not() {
        for title in ["Orders of May,", "Orders of May\n"] {
            assert!(
                cells(&format!("{title}\nadd,1\nadd,2\n"))
                    .unwrap_err()
                    .starts_with("line 1 looks like a title")
            );
        }
        assert_eq!(cells("list\nadd,1\nadd,2\n").unwrap().len(), 3);
    }
}
