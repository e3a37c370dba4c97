//! The test program plays each of the other processes too, in the role that `ROLE` names.

use super::*;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Command, Stdio};

#[path = "../../cell/src/streams.rs"]
mod streams;

fn playing(role: &str) -> Command {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args(["--exact", "system::tests::other_process", "--ignored", "--nocapture"]).env("ROLE", role);
    command
}

#[test]
#[ignore = "the other tests start it"]
fn other_process() {
    match std::env::var("ROLE").unwrap_or_default().as_str() {
        "relay" => {
            let family = Family::new().unwrap();
            family.spawn(&mut playing("kernel")).unwrap().wait().unwrap();
        }
        "kernel" => drop(playing("runtime").status()),
        "runtime" => {
            println!("running");
            std::thread::sleep(std::time::Duration::from_secs(60));
            println!("survived");
        }
        "cell" => {
            let redirection = streams::Redirection::to_relay();
            let typed = io::stdin().lines().next().unwrap().unwrap();
            println!("{typed}, output");
            eprintln!("{typed}, error");
            drop(redirection);
            println!("after the cell");
        }
        _ => {}
    }
}

#[test]
fn a_family_dies_with_its_owner() {
    let mut relay = playing("relay").stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(relay.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert!(lines.any(|line| line.ends_with(" running") || line == "running"));
    relay.kill().unwrap();
    relay.wait().unwrap();
    // The pipe ends when the last process that holds it does.
    assert!(!lines.any(|line| line.contains("survived")));
}

#[test]
fn a_cell_borrows_the_relays_pipes_and_gives_the_streams_back() {
    let [(input, mut keyboard), (output, far_output), (errors, far_errors)] = [(); 3].map(|()| io::pipe().unwrap());
    let pipes = [inheritable(&input), inheritable(&far_output), inheritable(&far_errors)].map(Result::unwrap);
    keyboard.write_all(b"hello\n").unwrap();
    let own = playing("cell").env("MNIST_LAB_PIPES", pipes.join(" ")).output().unwrap().stdout;
    let own = String::from_utf8_lossy(&own);
    assert!(own.contains("after the cell") && !own.contains("hello"), "{own}");
    for (mut pipe, wanted) in [(output, "hello, output\n"), (errors, "hello, error\n")] {
        let mut found = vec![0; wanted.len()];
        pipe.read_exact(&mut found).unwrap();
        assert_eq!(found, wanted.as_bytes());
    }
}
