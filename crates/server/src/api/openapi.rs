//! What the OpenAPI document says of the API as a whole.

use utoipa::OpenApi;
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityScheme};
use utoipa::openapi::{Content, Ref, ResponseBuilder};

use crate::problem::{Details, MEDIA_TYPE};

#[derive(OpenApi)]
#[openapi(
    info(title = "Ebbtide", description = "Send events, and ask for ranked timelines."),
    components(schemas(Details)),
    security(("token" = []))
)]
struct Api;

const PROBLEMS: [(&str, &str); 8] = [
    ("400", "The request is malformed."),
    ("401", "The token is missing, unknown or revoked."),
    ("403", "The token does not reach this, or the request came from another site."),
    ("404", "There is no such thing for this caller."),
    ("408", "The body came too slowly."),
    ("413", "The body is too large."),
    ("429", "The reader is past their rate. Try again after `Retry-After` seconds."),
    ("503", "The server is overloaded, or its store is unavailable. Try again after `Retry-After` seconds."),
];

/// The whole document, given what the routes say of themselves.
pub(super) fn document(routes: utoipa::openapi::OpenApi) -> utoipa::openapi::OpenApi {
    let mut document = Api::openapi().merge_from(routes);
    let token = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
    document.components.get_or_insert_default().add_security_scheme("token", token);
    let paths = document.paths.paths.values_mut();
    for operation in paths.flat_map(|path| [&mut path.get, &mut path.post, &mut path.delete]).flatten() {
        for (status, meaning) in PROBLEMS {
            let content = Content::new(Some(Ref::from_schema_name("Problem")));
            let response = ResponseBuilder::new().description(meaning).content(MEDIA_TYPE, content).build();
            operation.responses.responses.insert(status.into(), response.into());
        }
    }
    document
}
