use sqlparser::dialect::GenericDialect;
use sqlparser::parser::Parser;

#[test]
fn queries_are_parsed() {
    for sql in [
        "SELECT name FROM towns",
        "SELECT t.name FROM towns AS t WHERE t.size > 9",
        "SELECT x FROM points p (x, y)",
        "SELECT count(*) FROM roads r",
    ] {
        let parsed = Parser::parse_sql(&GenericDialect {}, sql).map(|all| all[0].to_string());
        println!("OUT {:?} => {:?}", sql, parsed);
    }
}
