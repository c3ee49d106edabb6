//! The private copy of a database, on a real server.

use postgres::{Client, NoTls};
use serde_json::{Value, json};
use spectra_tests::Server;
use std::collections::BTreeMap;
use value_spectra_compare::internal::{Criteria, Outputs};
use value_spectra_replay::{Branch, Changes, RowDifference, Source, differing_rows};

const SHOP: &str = include_str!("../fixtures/shop.sql");
const TABLES: [&str; 5] = ["owners", "pets", "notes", "\"Back Office\".audit", "visits"];
/// `#` stands for a small number. Some break a constraint, and fail.
const STATEMENTS: [&str; 21] = [
    "INSERT INTO owners (name, credit) VALUES ('#', # - 1)",
    "INSERT INTO owners (name) VALUES ('#') ON CONFLICT (name) DO UPDATE SET credit = #",
    "UPDATE owners SET credit = # WHERE id > #",
    "UPDATE owners SET name = NULL WHERE id = #",
    "DELETE FROM owners WHERE id = #",
    "INSERT INTO pets (owner, sitter) VALUES (#, #)",
    "UPDATE pets SET id = id + 10 WHERE id = #",
    "UPDATE pets SET id = -id; UPDATE pets SET id = -id",
    "DELETE FROM pets WHERE id = 2; INSERT INTO pets VALUES (2, 2, 2, NULL)",
    "INSERT INTO notes VALUES (#, ''), (NULL, NULL)",
    "UPDATE notes SET n = 3 - n",
    "UPDATE notes SET t = NULL WHERE n = #",
    "DELETE FROM notes WHERE n = #",
    "TRUNCATE notes",
    "TRUNCATE owners RESTART IDENTITY CASCADE",
    "TRUNCATE visits",
    "INSERT INTO visits VALUES (#, #.0) ON CONFLICT DO NOTHING",
    "UPDATE visits SET day = day + 2 WHERE day = #",
    "UPDATE visits SET fee = fee + 0.000000001",
    "BEGIN; DELETE FROM pets; TRUNCATE notes; ROLLBACK",
    "VACUUM",
];

/// How often each table has each row.
type Rows = BTreeMap<(String, String), i64>;

fn branch(url: &str) -> Branch {
    Branch::copy(Source::open(url.parse().unwrap()).unwrap()).unwrap()
}

fn connect(branch: &Branch) -> Client {
    Client::connect(&branch.url(), NoTls).unwrap()
}

fn rows(client: &mut Client) -> Rows {
    let mut rows = Rows::new();
    for table in TABLES {
        for row in client.query(&format!("SELECT to_jsonb(t.*)::text FROM {table} t"), &[]).unwrap()
        {
            let row: Value = serde_json::from_str(row.get(0)).unwrap();
            *rows.entry((table.to_owned(), row.to_string())).or_default() += 1;
        }
    }
    rows
}

/// Runs each statement as a request, and resets. Returns the changes, and every row before that.
fn play(branch: &mut Branch, startup: &str, statements: &[impl AsRef<str>]) -> (Changes, Rows) {
    let mut client = connect(branch);
    client.batch_execute(startup).unwrap();
    for (request, statement) in statements.iter().enumerate() {
        branch.begin(request).unwrap();
        if let Err(error) = client.batch_execute(statement.as_ref()) {
            assert!(error.code().unwrap().code().starts_with("23"), "{error:?}");
        }
    }
    let (rows, changes) = (rows(&mut client), branch.changes().unwrap());
    branch.reset().unwrap();
    (changes, rows)
}

fn diff(base: &[&Changes], new: &[&Changes]) -> (Vec<RowDifference>, Vec<String>) {
    differing_rows([base, new], &mut Outputs::new(&Criteria::default(), "app", "new"))
}

/// The table, the original, and each side's row and request.
fn shown(rows: &[RowDifference]) -> Value {
    let show = |row: &RowDifference| {
        json!([row.table, row.original, row.sides.each_ref().map(|side| (&side.row, side.request))])
    };
    rows.iter().map(show).collect()
}

#[test]
fn the_diff_agrees_with_a_full_comparison_and_a_reset_restores_all() {
    let Some(server) = Server::start() else { return };
    let mut branch = branch(&server.create("shop", SHOP));
    let (original, dump) = (rows(&mut server.connect("shop")), server.dump("shop"));
    let (mut random, mut differing) = (fastrand::Rng::with_seed(8), 0);
    for _ in 0..60 {
        let mut statement = || {
            let parts = random.choice(STATEMENTS).unwrap().split('#');
            parts
                .map(str::to_owned)
                .reduce(|text, part| format!("{text}{}{part}", random.u8(..5)))
                .unwrap()
        };
        let mut scripts = [(); 2].map(|()| Vec::from_iter((0..6).map(|_| statement())));
        let shared = random.usize(2..=6);
        (0..shared).for_each(|at| scripts[1][at] = scripts[0][at].clone());
        let [base, new] = scripts.each_ref().map(|script| play(&mut branch, "", script));

        // Taking the reported base rows out and putting the new ones in must give the new state.
        let (found, mut patched) = (diff(&[&base.0], &[&new.0]).0, base.1.clone());
        for RowDifference { table, original: before, sides, .. } in &found {
            let entry = |row: &Value| (table.clone(), row.to_string());
            assert!(
                sides[0].row != sides[1].row
                    && before.iter().all(|row| original.contains_key(&entry(row)))
            );
            for (side, sign) in sides.iter().zip([-1, 1]) {
                side.row.iter().for_each(|row| *patched.entry(entry(row)).or_default() += sign);
            }
        }
        patched.retain(|_, count| *count != 0);
        assert_eq!((patched, found.is_empty()), (new.1.clone(), base.1 == new.1), "{scripts:#?}");
        differing += usize::from(!found.is_empty());
    }
    assert!((20..55).contains(&differing), "{differing}");
    assert_eq!(rows(&mut connect(&branch)), original);
    let next = connect(&branch)
        .query_one("SELECT nextval('owners_id_seq'), nextval('pets_id_seq')", &[])
        .unwrap();
    assert_eq!((next.get(0), next.get(1), branch.slow_resets.len()), (5i64, 4i64, 0));
    branch.remove().unwrap();
    assert_eq!((server.databases(), server.dump("shop")), (vec!["shop".to_owned()], dump));
}

#[test]
fn each_row_comes_with_its_original_and_the_request_that_wrote_it() {
    let Some(server) = Server::start() else { return };
    let mut branch = branch(&server.create("shop", SHOP));
    let base = ["UPDATE notes SET t = 'y' WHERE n = 2", "UPDATE owners SET credit = -1"];
    let new = [
        "DELETE FROM owners WHERE id = 3",
        "UPDATE notes SET t = 'y' WHERE n = 2",
        "UPDATE notes SET t = 'z' WHERE n = 2",
    ];
    let [base, new] = [&base[..], &new].map(|script| play(&mut branch, "", script).0);
    let found = diff(&[&base], &[&new]).0;
    let note = |text| json!({"n": 2, "t": text});
    assert_eq!(shown(&found)[0], json!(["notes", note("x"), [[note("y"), 0], [note("z"), 2]]]));
    let cascade = Vec::from_iter(
        found[1..]
            .iter()
            .map(|row| (&*row.table, row.sides[1].row.is_none(), row.sides[1].request)),
    );
    assert_eq!(cascade, [("owners", true, Some(0)), ("pets", true, Some(0))]);
}

#[test]
fn generated_ids_and_times_are_noise_and_a_change_beside_them_is_not() {
    let Some(server) = Server::start() else { return };
    let events = "CREATE TABLE events (id uuid PRIMARY KEY DEFAULT gen_random_uuid(), at timestamptz DEFAULT now(), n int)";
    let mut branch = branch(&server.create("shop", &format!("{SHOP}{events}")));
    let mut run = |startup, n: u8| {
        let script = [
            format!("INSERT INTO events (n) VALUES (1), ({n})"),
            "UPDATE events SET n = n + 1".to_owned(),
        ];
        [(); 2].map(|()| play(&mut branch, startup, &script).0)
    };
    let base = run("", 2);
    for startup in ["", "ALTER TABLE events ADD more text"] {
        let mut paths = |n| {
            let found = diff(&base.each_ref(), &run(startup, n).each_ref()).0;
            Vec::from_iter(
                found.into_iter().flat_map(|row| row.differences).map(|each| (each.path, each.new)),
            )
        };
        assert_eq!(
            [paths(2), paths(3)],
            [vec![], vec![("rows.events.n".to_owned(), "4".to_owned())]]
        );
    }
}

#[test]
fn a_migration_is_compared_in_the_columns_that_both_sides_have_and_is_undone() {
    let Some(server) = Server::start() else { return };
    let mut branch = branch(&server.create("shop", SHOP));
    let (base, original) = play(&mut branch, "", &["SELECT"]);
    let migration = "ALTER TABLE owners ADD tier int DEFAULT 1; CREATE TABLE extra AS SELECT 1 one;
        ALTER TABLE pets ALTER facts TYPE jsonb USING nullif(facts, '{\"a\": 1.5}')";
    let (new, _) = play(&mut branch, migration, &["INSERT INTO extra VALUES (2)"]);
    let (found, notes) = diff(&[&base], &[&new]);
    assert_eq!(
        (found.len(), &*found[0].differences[0].path, found[0].sides[1].request),
        (1, "rows.pets.facts", None)
    );
    assert!(
        notes[0].contains("adds the table extra") && notes[1].ends_with("compared: tier"),
        "{notes:?}"
    );
    assert_eq!(rows(&mut connect(&branch)), original);
    assert_eq!(Vec::from_iter(&branch.slow_resets), ["a version changes the schema"]);
}

#[test]
fn a_plain_role_is_told_what_it_lacks_and_then_gets_a_copy() {
    let Some(server) = Server::start() else { return };
    let setup = "CREATE ROLE app LOGIN PASSWORD 'hunter@2';
        ALTER DATABASE shop SET default_transaction_read_only = on;
        ALTER DATABASE shop SET search_path = public, \"Back Office\"";
    server.create("shop", &format!("{SHOP}{setup}"));
    let url = server.url("app", "shop");
    for (lacks, grant) in
        [("CREATEDB", "ALTER ROLE app CREATEDB"), ("SELECT", "GRANT pg_read_all_data TO app")]
    {
        let error = Source::open(url.parse().unwrap()).err().unwrap();
        assert!(
            error.to_string().contains(lacks) && error.hint().unwrap().contains(grant),
            "{error}"
        );
        server.connect("postgres").batch_execute(grant).unwrap();
    }
    // What a killed replay leaves.
    server
        .connect("postgres")
        .batch_execute("CREATE DATABASE spectra_replay_0123456789abcdef OWNER app")
        .unwrap();
    let (mut branch, _in_use) = (branch(&url), server.connect("shop"));
    let (_, changed) = play(&mut branch, "SELECT FROM audit", &["DELETE FROM owners"]);
    let original = rows(&mut server.connect("shop"));
    assert!(changed != original && rows(&mut connect(&branch)) == original);
    drop(branch);
    assert_eq!(server.databases(), ["shop"]);
}

#[test]
fn a_table_named_as_a_type_and_a_zero_in_json_are_logged_and_reset_quickly() {
    let Some(server) = Server::start() else { return };
    let mut branch = branch(
        &server.create("shop", "CREATE TABLE line (payload json); INSERT INTO line VALUES ('1')"),
    );
    let base = branch.changes().unwrap();
    branch.begin(0).unwrap();
    connect(&branch).batch_execute(r#"UPDATE public.line SET payload = '"\u0000"'"#).unwrap();
    let (rows, _) = diff(&[&base], &[&branch.changes().unwrap()]);
    assert_eq!(rows[0].sides[1].row, Some(json!({"payload": "\0"})));
    branch.reset().unwrap();
    assert!(branch.slow_resets.is_empty(), "{:?}", branch.slow_resets);
}

#[test]
fn tls_is_used_and_checked_as_the_url_says() {
    let Some(server) = Server::start() else { return };
    let url = server.create("shop", "");
    let open = |parameters: &str| Source::open(format!("{url}?{parameters}").parse().unwrap());
    assert!(open("sslmode=require").is_err());
    Source::open((server.socket_url("admin", "shop") + "&sslmode=require").parse().unwrap())
        .unwrap();
    let root = server.demand_tls();
    assert!(open("sslmode=disable").is_err());
    Branch::copy(open("sslmode=require").unwrap()).unwrap().remove().unwrap();
    open(&format!("sslmode=verify-ca&sslrootcert={}", root.display())).unwrap();
    assert!(open(&format!("sslmode=verify-full&sslrootcert={}", root.display())).is_err());
}
