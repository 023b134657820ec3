//! Readers' tokens.

use axum::Json;
use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::{App, Caller, Credential, Kind, Problem};

const LONGEST_LABEL: usize = 200;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Labelling {
    /// A note on who holds the token.
    #[serde(default)]
    #[param(max_length = 200)]
    label: String,
}

#[derive(Serialize, ToSchema)]
pub(super) struct NewToken {
    /// The token. It cannot be read again.
    token: String,
    #[serde(flatten)]
    credential: Credential,
}

#[derive(Serialize, ToSchema)]
pub(super) struct Tokens {
    /// The reader's tokens, sessions and feed keys, oldest first.
    tokens: Vec<Credential>,
}

/// Make a token that reaches one reader's data
///
/// This needs the operator's token.
#[utoipa::path(
    post, path = "/v1/readers/{id}/tokens", tag = "access",
    params(("id" = String, Path, description = "The reader", example = "ana"), Labelling),
    responses((status = 201, description = "The token.", body = NewToken))
)]
pub(super) async fn create_token(
    State(app): State<App>,
    caller: Caller,
    Path(id): Path<String>,
    Query(Labelling { label }): Query<Labelling>,
) -> Result<(StatusCode, Json<NewToken>), Problem> {
    caller.must_be_operator()?;
    if label.chars().count() > LONGEST_LABEL {
        return Err(Problem::bad_request(format!("`label` may have {LONGEST_LABEL} characters")));
    }
    let (token, credential) =
        app.blocking(move |app| Ok(app.credentials().issue(Some(&id), Kind::Token, &label)?)).await?;
    Ok((StatusCode::CREATED, Json(NewToken { token, credential })))
}

/// List a reader's tokens and sessions
#[utoipa::path(
    get, path = "/v1/readers/{id}/tokens", tag = "access",
    params(("id" = String, Path, description = "The reader", example = "ana")),
    responses((status = 200, description = "What is known of each, without its secret.", body = Tokens))
)]
pub(super) async fn list_tokens(
    State(app): State<App>,
    caller: Caller,
    Path(id): Path<String>,
) -> Result<Json<Tokens>, Problem> {
    caller.may_reach(&id)?;
    let mut tokens = app.blocking(|app| Ok(app.credentials().list()?)).await?;
    tokens.retain(|credential| credential.reader.as_ref() == Some(&id));
    Ok(Json(Tokens { tokens }))
}

/// Revoke a token or session
///
/// The sessions that were started with a token end with it. A reader may revoke their own.
#[utoipa::path(
    delete, path = "/v1/tokens/{id}", tag = "access",
    params(("id" = String, Path, description = "The token's id, not the token")),
    responses((status = 204, description = "It no longer works."))
)]
pub(super) async fn revoke_token(
    State(app): State<App>,
    caller: Caller,
    Path(id): Path<String>,
) -> Result<StatusCode, Problem> {
    let revoked = app.blocking(move |app| {
        let found = app.credentials().find(&id)?.filter(|it| caller.reader.is_none() || it.reader == caller.reader);
        found.ok_or_else(|| Problem::not_found("there is no token with this id"))?;
        app.credentials().revoke(&id)?;
        Ok(StatusCode::NO_CONTENT)
    });
    revoked.await
}
