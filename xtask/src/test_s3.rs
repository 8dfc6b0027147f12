//! `cargo xtask test-s3`: the store's S3 tests, against a real server on loopback.

use std::{
    fs::{self, File},
    net::TcpListener,
    path::{Path, PathBuf},
    process::{Child, Command},
    thread,
    time::{Duration, Instant},
};

use crate::{Result, cargo, tools};

/// The tests sign with the same.
const KEY_ID: &str = "dummy-key-id";
const SECRET: &str = "dummy-secret";

pub(crate) fn run() -> Result {
    run_for("--package savestone-store --all-features")
}

/// With the packages and features of an earlier `cargo test`, nothing is compiled again.
pub(crate) fn run_for(packages: &str) -> Result {
    let weed = tools::program("weed", "SeaweedFS")?;
    let curl = tools::program("curl", "7.75 or later")?;
    let test = format!("test {packages} --test it");
    let test = || cargo::command(&cargo::root(), &test);
    cargo::run(test().arg("--no-run"))?;

    let folder = tempfile::tempdir()?;
    let mut server = Server::start(&weed, folder.path())?;
    if let Err(error) = server.make_bucket(&curl) {
        let log = fs::read_to_string(folder.path().join("log"))?;
        return Err(format!("{error}. Its log:\n{log}").into());
    }
    cargo::run(
        test()
            .args(["--", "--include-ignored", "s3::"])
            .env("SAVESTONE_TEST_S3_PORT", server.port.to_string())
            .env("NO_PROXY", "127.0.0.1"),
    )
}

struct Server {
    process: Child,
    port: u16,
    /// It makes these outside its folder, whatever it is told.
    sockets: Vec<PathBuf>,
}

impl Server {
    fn start(weed: &Path, folder: &Path) -> Result<Self> {
        let identities = serde_json::json!({"identities": [{
            "name": "tests",
            "credentials": [{"accessKey": KEY_ID, "secretKey": SECRET}],
            "actions": ["Admin", "Read", "Write", "List"],
        }]});
        fs::write(folder.join("s3.json"), identities.to_string())?;
        let log = File::create(folder.join("log"))?;
        let mut command = Command::new(weed);
        // Its defaults listen on every interface and send telemetry.
        command.current_dir(folder).args([
            "server",
            "-dir=.",
            "-ip=127.0.0.1",
            "-ip.bind=127.0.0.1",
            "-master.telemetry=false",
            "-master.volumeSizeLimitMB=64",
            "-volume.max=32",
            "-volume.preStopSeconds=0",
            "-s3",
            "-s3.port.iceberg=0",
            "-s3.config=s3.json",
        ]);
        // All are held until the last is chosen, so that no two are the same.
        let mut held = Vec::new();
        let (mut port, mut sockets) = (0, Vec::new());
        for service in ["master", "volume", "filer", "s3"] {
            for setting in ["port.grpc", "port"] {
                let listener = TcpListener::bind("127.0.0.1:0")?;
                port = listener.local_addr()?.port();
                command.arg(format!("-{service}.{setting}={port}"));
                held.push(listener);
                if setting == "port.grpc" {
                    sockets.push(format!("/tmp/seaweedfs-{service}-grpc-{port}.sock").into());
                }
            }
        }
        for service in ["filer", "s3"] {
            let socket = folder.join(format!("{service}.sock"));
            command.arg(format!("-{service}.localSocket={}", socket.display()));
        }
        drop(held);
        let process = command.stdout(log.try_clone()?).stderr(log).spawn()?;
        Ok(Self {
            process,
            port,
            sockets,
        })
    }

    fn make_bucket(&mut self, curl: &Path) -> Result {
        let mut put = Command::new(curl);
        put.args([
            "--disable",
            "--fail",
            "--no-progress-meter",
            "--noproxy",
            "*",
        ])
        .args(["--max-time", "20", "--aws-sigv4", "aws:amz:us-east-1:s3"])
        .args(["--user", &format!("{KEY_ID}:{SECRET}"), "--request", "PUT"])
        .arg(format!("http://127.0.0.1:{}/saves", self.port));
        let start = Instant::now();
        loop {
            let output = put.output()?;
            if output.status.success() {
                return Ok(());
            }
            if let Some(status) = self.process.try_wait()? {
                return Err(format!("the S3 server stopped ({status})").into());
            }
            if start.elapsed() > Duration::from_secs(60) {
                let why = String::from_utf8_lossy(&output.stderr);
                return Err(format!("the S3 server was not ready in 60 s ({})", why.trim()).into());
            }
            thread::sleep(Duration::from_millis(250));
        }
    }
}

impl Drop for Server {
    /// Asked politely, it takes half a minute to save data that nobody wants.
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
        for socket in &self.sockets {
            let _ = fs::remove_file(socket);
        }
    }
}
