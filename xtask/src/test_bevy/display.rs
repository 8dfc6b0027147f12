//! A virtual X display, and a program that runs in it.

use std::{
    io::{BufRead, BufReader},
    path::Path,
    process::{Child, Command, Stdio},
    sync::mpsc::{self, Receiver, RecvTimeoutError},
    thread,
    time::Duration,
};

use crate::{Result, cargo, tools};

/// Software rendering compiles its shaders slowly.
const PATIENCE: Duration = Duration::from_secs(120);

/// A child process that ends with this.
struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        // It may have ended by itself.
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

pub(super) struct Display {
    name: String,
    _server: Process,
}

impl Display {
    pub(super) fn check_tools() -> Result {
        tools::program("Xvfb", "Debian's xvfb, with mesa-vulkan-drivers")?;
        tools::program("xdotool", "Debian's xdotool")?;
        tools::program("import", "ImageMagick").map(drop)
    }

    pub(super) fn start() -> Result<Self> {
        // It picks a free display, and prints its number once it is ready.
        let arguments = "-displayfd 1 -screen 0 800x450x24 -nolisten tcp -noreset".split(' ');
        let mut server = Process(
            Command::new("Xvfb")
                .args(arguments)
                .stdout(Stdio::piped())
                .spawn()?,
        );
        let mut number = String::new();
        BufReader::new(server.0.stdout.take().ok_or("Xvfb has no output")?)
            .read_line(&mut number)?;
        let name = format!(":{}", number.trim().parse::<u32>()?);
        Ok(Self {
            name,
            _server: server,
        })
    }

    fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command
            .env("DISPLAY", &self.name)
            .env_remove("WAYLAND_DISPLAY");
        command
    }

    pub(super) fn xdotool(&self, arguments: &str) -> Result {
        cargo::run(self.command("xdotool").args(arguments.split(' ')))
    }

    /// Writes the screen to `file`, once it shows this colour, which is as `#3C7850`.
    pub(super) fn photograph(&self, file: &Path, colour: &str) -> Result {
        for _ in 0..100 {
            cargo::run(
                self.command("import")
                    .args(["-window", "root", "-depth", "8"])
                    .arg(file),
            )?;
            let mut colours = self.command("convert");
            if cargo::output(colours.arg(file).args(["-format", "%c", "histogram:info:"]))?
                .contains(colour)
            {
                return Ok(());
            }
            thread::sleep(Duration::from_millis(200));
        }
        Err(format!("{} does not show the colour {colour}", file.display()).into())
    }

    /// Starts a program that keeps its files in `home`.
    pub(super) fn launch(&self, program: &Path, home: &Path) -> Result<Running> {
        let mut command = self.command(program);
        command
            .env("XDG_DATA_HOME", home)
            .env("NO_COLOR", "1")
            .env("RUST_LOG", "error,savestone=warn,savestone_bevy=debug");
        let mut process = Process(command.stderr(Stdio::piped()).spawn()?);
        let log = BufReader::new(process.0.stderr.take().ok_or("the game has no log")?);
        let (sender, lines) = mpsc::channel();
        thread::spawn(move || {
            log.lines()
                .map_while(std::io::Result::ok)
                .try_for_each(|it| sender.send(it))
        });
        Ok(Running { process, lines })
    }
}

pub(super) struct Running {
    process: Process,
    lines: Receiver<String>,
}

impl Running {
    /// `None` once the program has closed its log. A warning of Savestone's is a failure.
    fn next_line(&self) -> Result<Option<String>> {
        let line = match self.lines.recv_timeout(PATIENCE) {
            Err(RecvTimeoutError::Disconnected) => return Ok(None),
            line => line?,
        };
        println!("{line}");
        let is_ours = |level| line.contains(&format!("{level} savestone"));
        if is_ours("WARN") || is_ours("ERROR") {
            return Err(format!("the game logged: {line}").into());
        }
        Ok(Some(line))
    }

    pub(super) fn expect(&self, text: &str) -> Result {
        let missed = |cause| format!("the game did not log {text:?}: {cause}");
        loop {
            match self
                .next_line()
                .map_err(|error| missed(error.to_string()))?
            {
                Some(line) if line.ends_with(text) => return Ok(()),
                Some(_) => {}
                None => return Err(missed("it has ended".into()).into()),
            }
        }
    }

    pub(super) fn expect_exit(mut self) -> Result {
        while self.next_line()?.is_some() {}
        match self.process.0.wait()? {
            status if status.success() => Ok(()),
            status => Err(format!("the game ended with {status}").into()),
        }
    }
}
