//! The request that curl's options describe.

use super::options::{Given, Options, Refusal};
use crate::fakes::web::{Reader, Request};

const DATA: &str = "data data-ascii data-binary data-raw data-urlencode json";

pub fn build(options: Options, read: Reader) -> Result<Request, Refusal> {
    let urls = options.all("url").map(|given| given.value.clone()).collect();
    let mut request = Request { urls, ..Request::default() };
    for header in options.all("header") {
        String::from_utf8_lossy(&text_or_file(header, read)?)
            .lines()
            .for_each(|line| request.add_header(line));
    }
    if options.on("json") {
        for name in ["Content-Type", "Accept"] {
            if request.header(name).is_none() {
                request.add_header(&format!("{name}: application/json"));
            }
        }
    }
    request.body = data(options, read)?;
    if options.on("get")
        && let Some(query) = request.body.take()
    {
        for url in &mut request.urls {
            url.push(if url.contains('?') { '&' } else { '?' });
            url.push_str(&String::from_utf8_lossy(&query));
        }
    }
    let usual_method = match () {
        () if options.on("head") => "HEAD",
        () if options.on("upload-file") => "PUT",
        () if request.body.is_some() || options.on("form form-string") => "POST",
        () => "GET",
    };
    request.method = options.value("request").unwrap_or(usual_method).into();
    Ok(request)
}

/// Adds what `-T` and `-F` send. curl opens these files only when the transfer starts; `None` if it cannot.
pub fn attach_uploads(request: &mut Request, options: Options, read: Reader) -> Option<()> {
    if let Some(path) = options.value("upload-file").filter(|path| !path.is_empty()) {
        request.body = Some(read(if path == "." { "-" } else { path })?);
    }
    let mut fields = Vec::new();
    for field in options.all("form form-string") {
        let file =
            field.value.split_once('=').and_then(|(_, content)| content.strip_prefix(['@', '<']));
        if let Some(file) = file.filter(|_| field.name == "form") {
            read(file.split([';', ',']).next().unwrap_or_default().trim_matches('"'))?;
        }
        fields.push(field.value.as_str());
    }
    if !fields.is_empty() {
        request.headers.insert(0, ("Content-Type".into(), "multipart/form-data".into()));
        request.body = Some(fields.join("\n").into());
    }
    Some(())
}

/// The option's value, or the content of the file that it names with `@`.
pub fn text_or_file(given: &Given, read: Reader) -> Result<Vec<u8>, Refusal> {
    let Some(path) = given.value.strip_prefix('@') else { return Ok(given.value.clone().into()) };
    let mut content = read(path).ok_or_else(|| Refusal::unreadable(&given.spelled, path))?;
    // These options join a file's lines.
    if matches!(given.name, "data" | "data-ascii" | "write-out") {
        content.retain(|byte| !matches!(byte, b'\r' | b'\n'));
    }
    Ok(content)
}

fn data(options: Options, read: Reader) -> Result<Option<Vec<u8>>, Refusal> {
    let mut body: Option<Vec<u8>> = None;
    for given in options.all(DATA) {
        let piece = match given.name {
            "data-raw" => given.value.clone().into(),
            "data-urlencode" => url_encoded(given, read)?.into(),
            _ => text_or_file(given, read)?,
        };
        if given.name != "json"
            && let Some(body) = &mut body
        {
            body.push(b'&');
        }
        body.get_or_insert_default().extend(piece);
    }
    Ok(body)
}

fn url_encoded(given: &Given, read: Reader) -> Result<String, Refusal> {
    let (name, content) = match (given.value.split_once('='), given.value.split_once('@')) {
        (Some((name, text)), _) => (name, text.into()),
        (None, Some((name, path))) => {
            (name, read(path).ok_or_else(|| Refusal::unreadable(&given.spelled, path))?)
        }
        (None, None) => ("", given.value.clone().into()),
    };
    let encoded = urlencoding::encode_binary(&content).replace("%20", "+");
    Ok(if name.is_empty() { encoded } else { format!("{name}={encoded}") })
}
