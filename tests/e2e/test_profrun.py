"""profrun stands between the caller and the program, and neither notices."""
import os
import re
import shlex
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from harness import BUILD, LIBRARY, PROFRUN, ROOT, Profile, build, profrun, run, started, wait_until


def test_streams_and_status_pass_and_the_summary_goes_to_stderr():
    result = profrun("sh", "-c", "cat; echo oops >&2; exit 7", input="a\nb", status=7)
    assert result.stdout == "a\nb"
    assert result.stderr.startswith("oops\n")
    command = shlex.split(re.search(r"\S*prof-report .*", result.stderr)[0])
    assert command[1:] == ["sh.prof.raw"]
    assert "status 7" in run(*command).stdout


def test_arguments_are_the_programs_own():
    words = ["", "a b", "--exact", "-o", "$HOME", "*", "x\ny", "\udcff"]
    assert profrun("-q", "printf", r"%s\0", *words).stdout.split("\0")[:-1] == words


@pytest.mark.parametrize("options, env", [(["--quiet"], {}), (["-q", "--"], {}), ([], {"PROF_QUIET": "Yes"})])
def test_quiet_prints_nothing(options, env):
    assert profrun(*options, "true", env=env).stderr == ""
    assert Path("true.prof.raw").exists()


@pytest.mark.parametrize("options", [["-o", "a b.raw"], ["-oa b.raw"], ["--output=a b.raw"], ["--OUTPUT", "a b.raw"]])
def test_an_option_beats_its_variable(options):
    assert "'a b.raw'" in profrun(*options, "true", env={"PROF_OUTPUT": "other"}).stderr
    assert os.listdir() == ["a b.raw"]


@pytest.mark.parametrize("words, env, message", [
    (["--exat"], {}, "did you mean --exact?"),
    (["--rate=fast"], {}, "--rate=fast: expected a rate"),
    (["--rate", "--exact"], {}, "--rate needs a value"),
    (["--exact=perhaps"], {}, "expected yes or no"),
    (["-x"], {}, "unknown option -x"),
    (["-o", "no/such/x.prof.raw"], {}, "cannot write a profile in no/such/"),
    ([], {"PROF_RATE": "0"}, "PROF_RATE=0: expected"),
])
def test_a_bad_option_stops_the_program_from_starting(words, env, message):
    result = profrun(*words, "touch", "ran", env=env, status=2)
    assert message in result.stderr and result.stderr.count("\n") == 1
    assert os.listdir() == []


def test_the_summary_says_that_recording_was_paused():
    assert "pauses are left out" in profrun("--paused", "true").stderr


def test_no_program_is_a_usage_error():
    assert "Usage" in profrun("--exact", status=2).stderr


def test_the_manual_has_every_option_of_the_help():
    options = re.findall(r"^  (?:-\w, )?--([\w-]+)", profrun("--help").stdout, re.MULTILINE)
    manual = (ROOT / "man/profrun.1").read_text()
    assert "census-interval" in options
    assert [name for name in options if not re.search(rf"^\.It .*Fl -{name}\b", manual, re.MULTILINE)] == []


def test_a_program_that_cannot_run_gets_the_shells_status():
    Path("plain").touch()
    shutil.copy("/bin/true", "nearby")
    assert "cannot run absent" in profrun("absent", status=127).stderr
    assert "did you mean ./nearby?" in profrun("nearby", status=127).stderr
    assert "goes before profrun" in profrun("HOME=/", "true", status=127).stderr
    assert "words of their own" in profrun("ls -l /", status=127).stderr
    assert "Permission denied" in profrun("./plain", status=126).stderr


@pytest.mark.parametrize("flag", ["-static", "-static-pie"])
def test_a_static_program_or_interpreter_is_explained(flag):
    static = build("counts_signals.c", flag)
    Path("script").write_text(f"#! {static} argument\n")
    os.chmod("script", 0o755)
    for target in (static, "./script"):
        assert f"{static} is statically linked" in profrun(target, status=126).stderr
    assert os.listdir() == ["script"]


def test_a_setuid_program_of_another_user_is_explained():
    target = "/usr/bin/passwd"
    if os.geteuid() == 0:
        target = shutil.copy("/bin/true", "./setuid")
        os.chown(target, 1, 1)
        os.chmod(target, 0o4755)
    if os.statvfs(target).f_flag & os.ST_NOSUID or "NoNewPrivs:\t1" in Path("/proc/self/status").read_text():
        pytest.skip("setuid has no effect here")
    assert "is setuid" in profrun(target, "--help", status=126).stderr


def test_the_environment_is_the_callers():
    Path("startup").write_text("echo sourced\n")
    given = ["status=1", "library=2", "a.b=3", "OLDPWD=/absent", "PS1=$ ", "IFS=x", "SHELLOPTS=errexit:nounset",
             "POSIXLY_CORRECT=1", "BASH_ENV=./startup", "BASH_FUNC_wait%%=() { :; }", "LD_PRELOAD=libm.so.6"]
    seen = run("env", "-i", *given, "PROF_RUN=stale", PROFRUN, "/usr/bin/env").stdout.splitlines()
    assert "PROF_RUN=stale" not in seen
    assert [line for line in seen if not line.startswith("PROF_")] == given[:-1] + [f"LD_PRELOAD={LIBRARY}:libm.so.6"]


@pytest.mark.parametrize("setting", ["--default-signal", "--ignore-signal=INT,HUP,PIPE,CHLD",
                                     "--block-signal=USR1,INT"])
def test_dispositions_and_descriptors_are_the_callers(setting):
    tick = 1 << 32  # signal 33, which is libc's own; a process from posix_spawn starts with it ignored

    def state(*prefix):
        masks, descriptors = (
            run("env", "--default-signal", setting, *prefix, *command).stdout
            for command in (["grep", "-E", "^Sig(Ign|Blk)", "/proc/self/status"], ["ls", "/proc/self/fd"]))
        blocked, ignored = (int(mask, 16) for mask in masks.split()[1::2])
        return blocked, ignored & ~tick, descriptors
    assert state(PROFRUN) == state()


@pytest.mark.parametrize("closing", ["<&-", "2>&-", "<&- 2>&- 7>&1"])
def test_closed_descriptors_stay_closed(closing):
    script = f'"$@" ls /proc/self/fd {closing}'
    assert run("sh", "-c", script, "sh", PROFRUN).stdout == run("sh", "-c", script, "sh").stdout


def test_the_reader_sees_the_program_close_its_output():
    with started(PROFRUN, "sh", "-c", "echo all; exec >&-; read line", stdin=subprocess.PIPE) as process:
        assert process.stdout.read() == "all\n"
        assert process.poll() is None


@pytest.mark.parametrize("send, mode", [(os.kill, ""), (os.killpg, ""), (os.killpg, "own-group")])
def test_each_signal_arrives_once(send, mode):
    command = ["env", "--default-signal", PROFRUN, "-q", build("counts_signals.c"), mode]
    with started(*command, stdin=subprocess.PIPE) as process:
        assert process.stdout.readline() == "ready\n"
        for number in (signal.SIGINT, signal.SIGQUIT, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1) * 20:
            send(process.pid, number)
            assert process.stdout.readline() == f"{number.value}\n"
            # A second copy would come before this signal, or at the latest before the next.
            os.kill(process.pid, signal.SIGUSR2)
            assert process.stdout.readline() == f"{signal.SIGUSR2.value}\n"
        assert process.communicate() == ("", "")
        assert process.returncode == 0


def test_killing_profrun_kills_the_program(tmp_path):
    with started(PROFRUN, build("counts_signals.c"), stdin=subprocess.PIPE, env={"TMPDIR": tmp_path}) as process:
        process.stdout.readline()
        process.kill()
        assert process.stdout.read() == ""
        wait_until(lambda: os.listdir() == ["counts_signals.prof.raw"])


@pytest.mark.parametrize("name", ["INT", "QUIT", "KILL", "SEGV", "PIPE"])
@pytest.mark.parametrize("launcher", [[], ["env"]])
def test_death_by_signal_is_recorded_and_repeated(name, launcher):
    number = signal.Signals[f"SIG{name}"]
    result = run("env", "--default-signal", PROFRUN, "-o", "out", *launcher,
                 "sh", "-c", f"ulimit -c 0; kill -{name} $$", status=-number)
    assert "prof-report" in result.stderr and "line " not in result.stderr
    assert re.search(rf"signal {number.value}\b|SIG{name}", Profile(Path("out")).report())


def test_a_program_killed_in_its_sleep_lasted_until_then():
    result = profrun("--no-children", "sh", "-c", "(sleep 1; kill $$) & wait", status=-signal.SIGTERM)
    assert re.search(r"after [\d.]+ s\b", result.stderr)
    assert Path("sh.prof.raw").stat().st_size < 1 << 20


@pytest.mark.parametrize("how", ["syscall", "raw_exec"])
@pytest.mark.parametrize("launcher", [[], ["env"]])
def test_an_end_behind_libcs_back_is_no_crash(launcher, how):
    result = profrun("-o", "out", *launcher, build("ends_abruptly.c"), how, status=3)
    assert "exited with status 3" in result.stderr and "crashed" not in result.stderr
    assert Profile(Path("out")).folded("time").inherited("compute") == pytest.approx(200000, rel=0.2)


def test_the_link_replaces_an_earlier_link_and_nothing_else():
    for name in "first", "second":
        assert f"prof-report {name}" in profrun("--link=latest", "-o", name, "true").stderr
        assert Path("latest").resolve().name == name
    assert "is not a symbolic link" in profrun("--link=first", "true", status=125).stderr
    assert not Path("first").is_symlink()


def test_an_exit_status_like_a_signals_stays_an_exit():
    profrun("sh", "-c", "exit 130", status=130)


def test_a_run_inside_a_run_is_its_own():
    result = profrun("-o", "outer", PROFRUN, "-o", "inner", "true")
    assert re.findall(r"prof-report (\w+)", result.stderr) == ["inner", "outer"]


def test_the_summary_names_the_file_that_was_really_written():
    with started(PROFRUN, "cat", stdin=subprocess.PIPE):
        wait_until(Path("cat.prof.raw").exists)
        name = re.search(r"prof-report (\S+)", profrun("cat").stderr)[1]
    assert name != "cat.prof.raw" and Path(name).exists()


def test_each_mpi_rank_has_its_file():
    assert "prof-report true.rank*.prof.raw" in profrun("true", env={"OMPI_COMM_WORLD_RANK": 0}).stderr
    assert profrun("true", env={"SLURM_PROCID": 2}).stderr == "" and Path("true.rank2.prof.raw").exists()
    assert "prof-report false.rank3.prof.raw" in profrun("false", env={"PMI_RANK": 3}, status=1).stderr


def test_it_works_from_an_awkward_folder_and_through_a_link():
    folder = Path("my tools: $ORIGIN").absolute()
    folder.mkdir()
    for name in ("profrun", "prof-report", "libprof.so"):
        shutil.copy(BUILD / name, folder)
    os.symlink(folder / "profrun", "linked")
    result = run("./linked", "-q", "sh", "-c", 'cd / && /bin/echo "$LD_PRELOAD"')
    assert result.stderr == ""
    assert os.path.samefile(result.stdout.strip(), folder / "libprof.so")
    assert Path("sh.prof.raw").exists()
    os.unlink(result.stdout.strip())


def test_nothing_is_left_in_tmpdir(tmp_path):
    profrun("true", env={"TMPDIR": tmp_path})
    profrun("absent", env={"TMPDIR": tmp_path}, status=127)
    assert os.listdir() == ["true.prof.raw"]
