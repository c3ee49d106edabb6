//! The steps of the action, against a stand-in for GitHub's interface.

use crate::changed_prices;
use serde_json::{Value, json};
use spectra_tests::{Output, Repo, run};
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

type Comments = Arc<Mutex<Vec<Value>>>;

/// Serves the comments of pull request 7. Only the token `write` may change them.
fn answer(stream: &TcpStream, comments: &mut Vec<Value>) -> (u16, Value) {
    let mut reader = BufReader::new(stream);
    let head = Vec::from_iter(
        reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()),
    );
    let mut body = vec![
        0;
        head.iter()
            .find_map(|line| line.strip_prefix("content-length: ")?.parse().ok())
            .unwrap_or(0)
    ];
    reader.read_exact(&mut body).unwrap();
    let text = || serde_json::from_slice::<Value>(&body).unwrap()["body"].take();
    let [method, path, _] = Vec::from_iter(head[0].split(' '))[..] else { panic!("{head:?}") };
    match (method, path.strip_prefix("/repos/shop/app/issues/").unwrap()) {
        ("GET", query) => {
            let page: usize =
                query.strip_prefix("7/comments?per_page=100&page=").unwrap().parse().unwrap();
            return (200, comments.iter().skip((page - 1) * 100).take(100).cloned().collect());
        }
        _ if !head.contains(&"authorization: Bearer write".to_owned()) => return (403, json!({})),
        ("POST", "7/comments") => {
            comments.push(json!({"id": comments.len(), "body": text(), "user": {"type": "Bot"}}))
        }
        ("PATCH", path) => {
            comments[path.strip_prefix("comments/").unwrap().parse::<usize>().unwrap()]["body"] =
                text()
        }
        other => panic!("{other:?}"),
    }
    (200, json!({}))
}

/// Returns its address. The first 120 comments are by people, and look like spectra's.
fn serve() -> (String, Comments) {
    let forged = (0..120).map(
        |id| json!({"id": id, "body": "<!-- spectra: spectra -->\n", "user": {"type": "User"}}),
    );
    let (listener, comments) =
        (TcpListener::bind("127.0.0.1:0").unwrap(), Comments::new(Mutex::new(forged.collect())));
    let (address, shared) =
        (format!("http://{}", listener.local_addr().unwrap()), comments.clone());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let (status, body) = answer(&stream, &mut shared.lock().unwrap());
            write!(stream, "HTTP/1.1 {status} -\r\nconnection: close\r\n\r\n{body}").unwrap();
        }
    });
    (address, comments)
}

fn publish(repo: &Repo, address: &str, token: &str, flags: &[&str]) -> Output {
    repo.write("../event.json", r#"{"pull_request": {"number": 7}}"#);
    let mut command = repo.command(&[&["github", "publish"], flags].concat());
    command.envs([("GITHUB_EVENT_PATH", "../event.json"), ("GITHUB_EVENT_NAME", "pull_request")]);
    command.envs([("GITHUB_REPOSITORY", "shop/app"), ("GITHUB_STEP_SUMMARY", "../summary.md")]);
    run(command.envs([
        ("GITHUB_API_URL", address),
        ("GITHUB_TOKEN", token),
        ("GITHUB_ACTIONS", "true"),
        ("NO_PROXY", "*"),
    ]))
}

#[test]
fn one_comment_follows_the_verdict_and_a_fork_gets_the_verdict_without_it() {
    let ((address, comments), repo) = (serve(), changed_prices());
    let own = || {
        Vec::from_iter(comments.lock().unwrap()[120..].iter().map(|each| each["body"].to_string()))
            .join("|")
    };
    repo.diff(&["--no-prove"]);

    let fork = publish(&repo, &address, "read", &[]);
    assert!(
        fork.code == Some(1)
            && fork.stderr.contains("::error file=src/lib.rs")
            && fork.stderr.contains("fork"),
        "{fork:?}"
    );
    let summary = std::fs::read_to_string(repo.outer.path().join("summary.md")).unwrap();
    assert!(summary.contains("app::rate") && own().is_empty(), "{summary}");

    assert_eq!(publish(&repo, &address, "write", &["--report-only"]).code, Some(0));
    assert!(own().contains("app::rate"));
    publish(&repo, &address, "write", &["--shares=../none"]).assert_refused(&["holds no share"]);
    assert!(own().contains("could not be compared") && !own().contains("app::rate"), "{}", own());
}

#[test]
fn sarif_and_brief_json_name_the_line() {
    let repo = changed_prices();
    let brief = repo.diff(&["--brief"]).json();
    assert_eq!(
        (&brief["fails"], &brief["roots"][0]["function"]),
        (&json!(true), &json!("app::rate"))
    );
    let result = repo.spectra(&["report", "--format=sarif"]).json()["runs"][0]["results"][0].take();
    let place = &result["locations"][0]["physicalLocation"];
    assert_eq!(
        (&result["level"], &place["artifactLocation"]["uri"]),
        (&json!("error"), &json!("src/lib.rs"))
    );
    assert_eq!(place["region"]["startLine"], brief["roots"][0]["lines"][0]);
}
