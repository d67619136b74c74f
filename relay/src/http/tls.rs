//! HTTPS, with a certificate that the relay gets and renews by ACME (TLS-ALPN-01).

use std::{convert::Infallible, path::Path, sync::Arc};

use anyhow::Result;
use clap::Args;
use futures_util::StreamExt;
use rustls::ServerConfig;
use rustls_acme::{
    AcmeConfig, AcmeState, EventOk, acme::LETS_ENCRYPT_PRODUCTION_DIRECTORY, caches::DirCache,
    is_tls_alpn_challenge,
};
use tokio::{io::AsyncWriteExt, net::TcpStream};
use tokio_rustls::{LazyConfigAcceptor, server::TlsStream};
use tracing::{error, info};
use url::{Host, Url};

/// How a relay gets its certificate.
#[derive(Debug, Clone, Args)]
#[command(next_help_heading = "HTTPS")]
pub struct TlsOptions {
    /// Serve HTTPS for this name, and agree to the authority's terms. Port 443 must lead to --listen.
    /// Repeat it for each name
    #[arg(long, env = "FEEDEX_ACME_DOMAIN", value_name = "NAME", value_delimiter = ',', value_parser = domain)]
    pub acme_domain: Vec<String>,

    /// An e-mail address for the authority
    #[arg(long, env = "FEEDEX_ACME_EMAIL", value_name = "ADDRESS")]
    pub acme_email: Option<String>,

    /// The authority's ACME directory
    #[arg(long, env = "FEEDEX_ACME_DIRECTORY", value_name = "URL", default_value = LETS_ENCRYPT_PRODUCTION_DIRECTORY)]
    pub acme_directory: Url,
}

#[derive(Clone)]
pub(crate) struct Tls {
    readers: Arc<ServerConfig>,
    authority: Arc<ServerConfig>,
}

/// Orders the certificate, and each next one.
pub(crate) struct Renewal(AcmeState<std::io::Error>);

impl TlsOptions {
    /// The reader's address, if the relay serves HTTPS on `port`.
    pub(crate) fn url(&self, port: u16) -> Option<Url> {
        format!("https://{}:{port}/", self.acme_domain.first()?).parse().ok()
    }

    /// `None` for a relay that serves plain HTTP.
    pub(crate) fn open(&self, data: &Path) -> Result<Option<(Tls, Renewal)>> {
        if self.acme_domain.is_empty() {
            return Ok(None);
        }
        // It holds private keys, and the data folder may not be private.
        let (cache, mut builder) = (data.join("acme"), std::fs::DirBuilder::new());
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(&cache)?;

        let client = Arc::new(feedex_fetch::tls_config());
        let provider = client.crypto_provider().clone();
        let state = AcmeConfig::new_with_client_config(&self.acme_domain, client)
            .contact(self.acme_email.iter().map(|address| format!("mailto:{address}")))
            .directory(&self.acme_directory)
            .cache(DirCache::new(cache))
            .state();
        let tls = Tls {
            readers: state.default_rustls_config_with_provider(provider.clone()),
            authority: state.challenge_rustls_config_with_provider(provider),
        };
        Ok(Some((tls, Renewal(state))))
    }
}

impl Tls {
    /// `None` if it was the authority, checking the name.
    pub(super) async fn accept(self, stream: TcpStream) -> Result<Option<TlsStream<TcpStream>>> {
        let start = LazyConfigAcceptor::new(Default::default(), stream).await?;
        if is_tls_alpn_challenge(&start.client_hello()) {
            start.into_stream(self.authority).await?.shutdown().await?;
            return Ok(None);
        }
        Ok(Some(start.into_stream(self.readers).await?))
    }
}

impl Renewal {
    pub(crate) async fn run(mut self) -> Infallible {
        while let Some(event) = self.0.next().await {
            match event {
                Ok(EventOk::DeployedNewCert) => info!("serving a new certificate"),
                Ok(EventOk::DeployedCachedCert) => info!("serving the stored certificate"),
                Ok(EventOk::AccountCacheStore | EventOk::CertCacheStore) => {}
                Err(error) => error!("cannot get a certificate, and will try again: {error}"),
            }
        }
        std::future::pending().await
    }
}

fn domain(text: &str) -> Result<String, &'static str> {
    match Host::parse(text.trim()) {
        Ok(Host::Domain(name)) if !name.contains('*') => Ok(name),
        _ => Err("expected a domain name alone, such as relay.example.org"),
    }
}
