//! Enough of a WARC reader to see what was archived. `tests/browser/warc.test.ts` uses a real one.

use std::{
    fs,
    io::{Read, Write},
    path::Path,
};

use flate2::{Compression, bufread::GzDecoder, write::GzEncoder};

#[derive(Debug)]
pub(crate) struct Record {
    header: String,
    pub(crate) block: String,
}

impl Record {
    pub(crate) fn field(&self, name: &str) -> &str {
        let value =
            self.header.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "));
        value.unwrap_or_else(|| panic!("no {name} in {}", self.header))
    }

    pub(crate) fn path(&self) -> String {
        url::Url::parse(self.field("WARC-Target-URI")).unwrap().path().to_owned()
    }
}

pub(super) fn read_folder(folder: &Path) -> Vec<Record> {
    let mut files: Vec<_> =
        fs::read_dir(folder).unwrap().map(|file| file.unwrap().path()).collect();
    files.retain(|file| file.extension().is_some_and(|extension| extension == "gz"));
    files.sort();
    let mut records = Vec::new();
    for file in files {
        let mut rest = &fs::read(file).unwrap()[..];
        while !rest.is_empty() {
            let mut member = Vec::new();
            GzDecoder::new(&mut rest).read_to_end(&mut member).unwrap();
            let member = String::from_utf8_lossy(&member);
            let (header, block) = member.split_once("\r\n\r\n").unwrap();
            records.push(Record { header: header.into(), block: block.trim_end().into() });
        }
    }
    records
}

pub(crate) fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}
