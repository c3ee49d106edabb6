//! A small service that keeps accounts in PostgreSQL.

mod store;

use axum::Router;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::routing::post;
use std::error::Error;
use std::sync::Arc;
use tokio_postgres::{Client, NoTls};

type Database = State<Arc<Client>>;

async fn open(State(database): Database, Path(name): Path<String>) -> Result<String, StatusCode> {
    store::insert(&database, &name).await.map_err(|_| StatusCode::CONFLICT)
}

async fn show(State(database): Database, Path(name): Path<String>) -> Result<String, StatusCode> {
    let (cents, standing) = store::find(&database, &name).await.ok_or(StatusCode::NOT_FOUND)?;
    let is_frozen = store::is_frozen(&standing).ok_or(StatusCode::INTERNAL_SERVER_ERROR)?;
    Ok(format!(r#"{{"cents": {cents}, "frozen": {is_frozen}}}"#))
}

async fn deposit(State(database): Database, Path(name): Path<String>, sum: String) -> StatusCode {
    match store::cents(&sum) {
        Some(cents) => changed(store::deposit(&database, &name, cents).await),
        None => StatusCode::BAD_REQUEST,
    }
}

async fn freeze(State(database): Database, Path(name): Path<String>) -> StatusCode {
    changed(store::freeze(&database, &name).await)
}

fn changed(rows: Result<u64, tokio_postgres::Error>) -> StatusCode {
    match rows {
        Ok(0) => StatusCode::NOT_FOUND,
        Ok(_) => StatusCode::NO_CONTENT,
        Err(_) => StatusCode::CONFLICT,
    }
}

async fn serve(url: String, port: u16) -> Result<(), Box<dyn Error>> {
    let (client, connection) = tokio_postgres::connect(&url, NoTls).await?;
    tokio::spawn(connection);
    client.batch_execute(store::MIGRATION).await?;
    let routes = Router::new()
        .route("/accounts/{name}", post(open).get(show))
        .route("/accounts/{name}/deposits", post(deposit))
        .route("/accounts/{name}/freeze", post(freeze))
        .with_state(Arc::new(client));
    let listener = tokio::net::TcpListener::bind(("127.0.0.1", port)).await?;
    Ok(axum::serve(listener, routes).await?)
}

fn main() -> Result<(), Box<dyn Error>> {
    let (url, port) = (std::env::var("DATABASE_URL")?, std::env::var("PORT")?.parse()?);
    tokio::runtime::Runtime::new()?.block_on(serve(url, port))
}
