//! The examples under each `--help`.

pub const DIFF: &str = "\
Examples:
  cargo spectra diff                    What did my uncommitted edits change?
  cargo spectra diff main...            What does this branch change?
  cargo spectra diff v1.0 v1.1 -p core  Two revisions, one package
  cargo spectra diff -- parse           Only the tests whose name has `parse`
  cargo spectra diff --explore          Is there an input on which my refactoring differs?
  cargo spectra diff --published        What has changed since the last release?
  cargo spectra diff --open             Review the result in a browser
  cargo spectra diff --bin quote --inputs orders.csv   A program, once for each row

Exit codes: 0 nothing found, 1 findings, 2 could not compare";

pub const REPORT: &str = "\
Examples:
  cargo spectra report --format junit -o junit.xml
  cargo spectra report --open

It exits as the comparison did.";

pub const SHOW: &str = "\
Examples:
  cargo spectra show                                     The first test of the first root
  cargo spectra show parses -f Lexer::next --depth 2     One function's calls, and their callees
  cargo spectra show --recording base.spectra parses     One version alone
  cargo spectra show --recording base.spectra parses --spectrum count";

pub const TRACE: &str = "\
Examples:
  cargo spectra trace                     The first test that fails
  cargo spectra trace parses --failed     The calls that returned Err or panicked
  cargo spectra trace parses --value 404  Where did this value first come from?
  cargo spectra trace parses --call 17    The lines and locals of call #17";

pub const ACCEPT: &str = "\
Examples:
  cargo spectra accept round_cents --reason 'halves now round to even'
  cargo spectra accept --all --reason 'the new tariff'";

pub const RECORD: &str = "\
Examples:
  cargo spectra record main -o base.spectra
  cargo spectra record --partition hash:1/2 -o parts/1
  cargo spectra compare base.spectra parts --format markdown";

pub const COMPLETIONS: &str = "\
Examples:
  cargo spectra completions bash > ~/.local/share/bash-completion/completions/cargo-spectra
  cargo spectra completions zsh > ~/.zfunc/_cargo-spectra";

pub const BISECT: &str = "\
Examples:
  cargo spectra bisect v1.0 HEAD
  cargo spectra bisect v1.0 HEAD --function round_cents   Only where this function deviates
  cargo spectra bisect v1.0 HEAD -- totals                Only the tests whose name has `totals`";

pub const FLAKY: &str = "\
Examples:
  cargo spectra flaky
  cargo spectra flaky --runs 200 -- retries";

pub const ORDER: &str = "\
Examples:
  cargo spectra order
  cargo spectra order --algorithm random --rounds 50 --seed 7
  cargo spectra order --lib --run sets_locale formats_date";

pub const MINIMIZE: &str = "\
Examples:
  cargo test -- --exact $(cargo spectra minimize)
  cargo nextest run -- --exact $(cargo spectra minimize --functions)";

pub const REPLAY: &str = "\
Examples:
  cargo spectra replay --bin api --database postgres://me@localhost/shop --requests day.jsonl
  cargo spectra replay main --bin api --database \"$DATABASE_URL\" --requests checkout.har";
