//! `replay`, with a real server.

use serde_json::{Value, json};
use spectra_tests::{Repo, Server, manifest, project, wait_until};
use std::process::Stdio;

/// Answers with its count of requests and its last argument. It does not use the database.
const COUNTER: &str = r#"
use std::io::{BufRead, BufReader, Write};
fn answer(line: &str, count: u32, url: &str) -> String {
    if line.contains("/slow") { std::thread::sleep(std::time::Duration::from_secs(600)) }
    format!("{count} {url} hello")
}
fn main() {
    let url = std::env::args().last().unwrap();
    let listener = std::net::TcpListener::bind(std::env::var("ADDRESS").expect(&url)).unwrap();
    let mut count = 0;
    for mut stream in listener.incoming().flatten() {
        let lines = BufReader::new(&stream).lines().map_while(Result::ok);
        if let Some(line) = lines.take_while(|line| !line.is_empty()).collect::<Vec<_>>().first() {
            count += 1;
            let body = answer(line, count, &url);
            write!(stream, "HTTP/1.1 200 OK\r\ncontent-length: {}\r\n\r\n{body}", body.len()).unwrap();
        }
    }
}"#;

fn replay<'a>(binary: &'a str, url: &'a str, requests: &'a str) -> Vec<&'a str> {
    vec![
        "replay",
        "--bin",
        binary,
        "--database",
        url,
        "--requests",
        requests,
        "--format=json",
        "--random=0",
    ]
}

#[test]
#[ignore = "it spends minutes on compiling dependencies, so `.ci/systems` runs it"]
fn each_planted_fault_is_found_with_its_shortest_schedule_and_its_root() {
    let Some(server) = Server::start() else { return };
    let url = server.create("shop", include_str!("../../../examples/accounts/schema.sql"));
    let (repo, dump) = (Repo::accounts(), server.dump("shop"));
    let requests = project().join("examples/accounts/requests.jsonl");
    let output = repo.spectra(&replay("accounts", &url, requests.to_str().unwrap()));
    let report = output.json();
    let fault = |fault: &Value| {
        let step =
            |step: &Value| format!("{}{}", step["version"].as_str().unwrap(), step["request"]);
        json!([
            fault["kind"],
            Value::from_iter(fault["steps"].as_array().unwrap().iter().map(step)),
            fault["roots"]
        ])
    };
    let expected = json!([
        ["rows.accounts.cents", ["new4"], ["accounts::store::cents"]],
        ["rows.accounts.standing", ["new6"], ["accounts::store::frozen_standing"]],
        [
            "response.status of GET /accounts/rent",
            ["new6", "base7"],
            ["accounts::store::frozen_standing"]
        ],
        ["response.status of GET /accounts/travel", ["base2", "new5"], ["accounts::store::find"]],
    ]);
    assert_eq!(Value::from_iter(report["faults"].as_array().unwrap().iter().map(fault)), expected);
    assert_eq!((output.code, output.roots().len()), (Some(1), 3));
    assert!(report["responses"].as_array().unwrap().iter().all(|each| each["schedule"] == "mixed"));
    let row = &report["rows"][0];
    assert_eq!(
        json!([
            row["schedule"],
            row["table"],
            row["original"]["cents"],
            row["base"]["cents"],
            row["new"]["cents"],
            row["written_by"]
        ]),
        json!(["new", "accounts", 2500, 3750, 3705, {"base": 4, "new": 4}])
    );
    assert!(repo.spectra(&["show", "shortest-1"]).stdout.contains("+ return = 1205"));

    repo.git(&["checkout", "-q", "."]);
    repo.spectra(&replay("accounts", &url, requests.to_str().unwrap())).assert_quiet();
    assert_eq!((server.databases(), server.dump("shop")), (vec!["shop".to_owned()], dump));
}

#[test]
fn no_ending_leaves_a_database_or_shows_the_password() {
    let Some(server) = Server::start() else { return };
    let (url, repo) = (server.create("shop", "CREATE TABLE t (n int)"), Repo::empty());
    let get = |path| format!("{{\"method\": \"GET\", \"path\": \"{path}\"}}\n");
    repo.write("Cargo.toml", &manifest("app")).write("src/main.rs", COUNTER);
    repo.write("two.jsonl", &(get("/a") + &get("/b"))).write("slow.jsonl", &get("/slow")).commit();
    let run = |requests| {
        let output = repo.spectra(&replay("app", &url, requests));
        assert!(!format!("{output:?}").contains("hunter"), "{output:?}");
        assert_eq!(server.databases(), ["shop"]);
        output
    };

    let settings = "[replay]\narguments = ['--database', '{database}']\n";
    repo.write(".config/spectra.toml", settings);
    run("two.jsonl").assert_refused(&["before it listened", "admin:***@", "[replay]"]);
    repo.write(".config/spectra.toml", &format!("{settings}env.ADDRESS = '127.0.0.1:{{port}}'"));
    // Two processes count differently from one, whatever their versions.
    run("two.jsonl").assert_quiet();

    repo.edit_file("src/main.rs", "hello", "bye");
    let output = run("two.jsonl");
    output.assert_roots(&["observable container app::answer"]);
    assert!(output.difference()[2].contains("admin:***@"));
    assert!(!repo.spectra(&["show", "-v"]).stdout.contains("hunter"));

    repo.edit_file("src/main.rs", "bye", "hello").edit_file(
        "src/main.rs",
        "{\n    if line",
        "{\n assert!(!line.contains(\"/a\")); if line",
    );
    let output = run("two.jsonl");
    assert_eq!(output.json()["responses"][0]["new"], json!({"status": "connection closed"}));
    output.assert_roots(&["observable container app::answer"]);

    let mut child =
        repo.command(&replay("app", &url, "slow.jsonl")).stderr(Stdio::null()).spawn().unwrap();
    wait_until(|| server.databases().len() == 3);
    std::process::Command::new("kill").args(["-INT", &child.id().to_string()]).status().unwrap();
    assert_eq!(
        (child.wait().unwrap().code(), server.databases()),
        (Some(130), vec!["shop".to_owned()])
    );
}
