//! Folders, ZIP files and tarballs, seen alike. Nothing is ever extracted to disk.

use std::fs::{self, File};
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};

use zip::ZipArchive;

use super::bytes::{Meter, Stored, unpack};

/// An archive's files lie in `data/`, perhaps inside one more folder.
const FOLDER_DEPTH: usize = 2;

pub(crate) struct Archive {
    path: PathBuf,
    meter: Meter,
    container: Container,
    /// Paths within the archive, sorted.
    pub members: Vec<String>,
}

enum Container {
    Folder,
    Zip(ZipArchive<BufReader<Stored<File>>>),
    /// It has no index, so it is read afresh for each member.
    Tar,
}

/// The last part of a member's path, in lower case.
pub(crate) fn base_name(member: &str) -> String {
    member.rsplit(['/', '\\']).next().unwrap_or(member).to_lowercase()
}

impl Archive {
    pub fn folder(path: &Path, meter: &Meter) -> io::Result<Self> {
        Ok(Self::new(path, meter, Container::Folder, list(path, FOLDER_DEPTH)?))
    }

    /// The files that lie beside this one. A pipe, or a folder that may not be listed, has none.
    pub fn beside(file: Option<&Path>) -> Self {
        let folder = file.and_then(Path::parent).map(|folder| Path::new(".").join(folder)).unwrap_or_default();
        Self::new(&folder, &Meter::default(), Container::Folder, list(&folder, 0).unwrap_or_default())
    }

    pub fn zip(path: &Path, meter: &Meter) -> io::Result<Self> {
        let zip = ZipArchive::new(BufReader::new(meter.watch(File::open(path)?)))?;
        let members = zip.file_names().map(|name| Ok(name?.into_owned())).collect::<io::Result<_>>()?;
        Ok(Self::new(path, meter, Container::Zip(zip), members))
    }

    pub fn tar(path: &Path, meter: &Meter) -> io::Result<Self> {
        let mut tar = tar::Archive::new(unpack(File::open(path)?, meter)?);
        let members = tar.entries()?.map(|entry| Ok(tar_name(&entry?))).collect::<io::Result<_>>()?;
        Ok(Self::new(path, meter, Container::Tar, members))
    }

    fn new(path: &Path, meter: &Meter, container: Container, mut members: Vec<String>) -> Self {
        members.sort();
        Self { path: path.to_owned(), meter: meter.clone(), container, members }
    }

    /// The archive or folder itself.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The members whose base name passes the test.
    pub fn find(&self, wanted: impl Fn(&str) -> bool) -> Vec<String> {
        self.members.iter().filter(|member| wanted(&base_name(member))).cloned().collect()
    }

    pub fn read<T, E: From<io::Error>>(
        &mut self,
        member: &str,
        reader: impl FnOnce(&mut dyn Read) -> Result<T, E>,
    ) -> Result<T, E> {
        match &mut self.container {
            Container::Folder => reader(&mut self.meter.watch(File::open(self.path.join(member))?)),
            Container::Zip(zip) => reader(&mut self.meter.limit(zip.by_name(member).map_err(io::Error::from)?)),
            Container::Tar => {
                let mut tar = tar::Archive::new(unpack(File::open(&self.path)?, &self.meter)?);
                let found = tar.entries()?.find(|entry| entry.as_ref().map_or(true, |entry| tar_name(entry) == member));
                reader(&mut found.ok_or(io::Error::from(io::ErrorKind::NotFound))??)
            }
        }
    }
}

fn tar_name(entry: &tar::Entry<'_, impl Read>) -> String {
    String::from_utf8_lossy(&entry.path_bytes()).into_owned()
}

fn list(folder: &Path, depth: usize) -> io::Result<Vec<String>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        if !entry.file_type()?.is_dir() {
            files.push(name);
        } else if depth > 0 {
            files.extend(list(&entry.path(), depth - 1)?.into_iter().map(|inner| format!("{name}/{inner}")));
        }
    }
    Ok(files)
}
