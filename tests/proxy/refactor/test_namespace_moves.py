"""With no language server. In `tests/real/servers/test_moves.py`, javac judges the result."""

import pytest

COMPOSER = r'{"autoload": {"psr-4": {"App\\": "src/"}}, "autoload-dev": {"psr-4": {"App\\Tests\\": ["tests"]}}}'
IBIS = "<?php\nnamespace App\\Net;\n\nfinal class Ibis {}\n"


def moved(project, files, source, target):
    project.write(files)
    return project.client().call("move", source=source, target=target)["references"]


def php(namespace, body):
    return f"<?php\nnamespace {namespace};\n\n{body}\n"


@pytest.mark.parametrize(
    ("namespace", "before", "after"),
    [
        ("App", r"use App\Net\Ibis;|new Ibis();", r"use App\Http\Runner;|new Runner();"),
        ("App", r"use App\Net\Ibis as Bird;|new Bird();", r"use App\Http\Runner as Bird;|new Bird();"),
        ("App", r"use App\Net\{Ibis, Near as N};", r"use App\Http\Runner;|use App\Net\Near as N;"),
        ("App", r"use App\Net;|Net\Ibis::a(Net\Near::B);", r"use App\Net;|\App\Http\Runner::a(Net\Near::B);"),
        ("App", r"Net\Ibis::a(\App\Net\Ibis::class);", r"\App\Http\Runner::a(\App\Http\Runner::class);"),
        ("App", r"use App\Net\Ibis;|new Ibis(new Runner);", r"use App\Http\Runner as Ibis;|new Ibis(new Runner);"),
        (
            "App",
            r"use App\Net\{Ibis AS I, // why|function help, const A};",
            r"// why|use App\Http\Runner as I;|use function App\Net\help;|use const App\Net\A;",
        ),
        (r"App\Net", "class A { const Ibis = 1; const B = self::Ibis; }", None),
        ("App", r"Ibis::a(Other\Ibis::B);", None),
        (r"App\Http", r"use App\Net\Ibis;||new Ibis();", "new Runner();"),
        (r"App\Net", "class A { use Ibis; }", r"use App\Http\Runner;||class A { use Runner; }"),
        (
            r"App\Net",
            "/** @var array<int, Ibis> An Ibis */",
            r"use App\Http\Runner;||/** @var array<int, Runner> An Ibis */",
        ),
        (r"App\Net", "use A; // a|use Z;|new Ibis;", r"use A; // a|use App\Http\Runner;|use Z;|new Runner;"),
        (r"App\Net", "new Ibis(new Runner);", r"new \App\Http\Runner(new Runner);"),
        (r"App\Net", r"use Other\Ibis;|new Ibis;", None),
        (r"App\Net", "$Ibis->Ibis(A::Ibis, 'Ibis', <<<E|  Ibis's|  E); # Ibis ?> Ibis <?php", None),
    ],
)
def test_each_way_to_name_a_php_class_follows_it(project, namespace, before, after):
    user = php(namespace, before.replace("|", "\n"))
    files = {"composer.json": COMPOSER, "src/Net/Ibis.php": IBIS, "user.php": user}
    moved(project, files, "src/Net/Ibis.php", "src/Http/Runner.php")
    assert project.text("src/Http/Runner.php") == php(r"App\Http", "final class Runner {}")
    assert project.text("user.php") == php(namespace, (after or before).replace("|", "\n"))


def test_a_moved_php_class_keeps_what_its_old_namespace_gave_it(project):
    body = "class Ibis extends Near { function a() { return help(Deep\\Thing::A, strlen(''), new Kit); } }"
    files = {
        "composer.json": COMPOSER,
        "src/Net/Ibis.php": "\ufeff" + php(r"App\Net", f"use App\\Tests\\Kit;\n\n{body}").replace("\n", "\r\n"),
        "src/Net/Near.php": php(r"App\Net", "class Near { function strlen() {} }"),
        "src/functions.php": php(r"App\Net", "function help() {}"),
    }
    references = moved(project, files, "src/Net/Ibis.php", "tests/")
    body = "use App\\Net\\Near;\nuse function App\\Net\\help;\n\n" + body.replace("Deep", r"\App\Net\Deep")
    assert (project.root / "tests/Ibis.php").read_bytes().decode() == "\ufeff" + php(r"App\Tests", body).replace(
        "\n", "\r\n"
    )
    assert (references["updated"], references["complete"]) == (["tests/Ibis.php"], True)


@pytest.mark.parametrize(
    ("composer", "target"),
    [(COMPOSER, "elsewhere/"), (COMPOSER, "src/no-name/"), ("{", "src/Http/"), ('{"autoload": []}', "src/Http/")],
)
def test_a_namespace_that_does_not_follow_from_the_folder_is_left_and_listed(project, composer, target):
    files = {"composer.json": composer, "src/Net/Ibis.php": IBIS, "user.php": php("App", r"use App\Net\Ibis;")}
    references = moved(project, files, "src/Net/Ibis.php", target)
    assert (references["updated"], references["complete"]) == ([], False)
    assert {"path": "user.php", "line": 4} in references["leftovers"]


def test_a_package_that_moves_with_its_manifest_keeps_its_namespaces(project):
    references = moved(project, {"a/composer.json": COMPOSER, "a/src/Net/Ibis.php": IBIS}, "a", "packages/b")
    assert (references["updated"], project.text("packages/b/src/Net/Ibis.php")) == ([], IBIS)


def test_a_java_class_is_imported_by_its_old_package_in_every_source_folder(project):
    main, test = "src/main/java/app", "src/test/java/app"
    untouched = {f"{main}/net/Own.java": 'package app.net;\nclass Own { class Ibis {} Ibis a = b.Ibis("Ibis"); }\n'}
    files = {
        f"{main}/net/Ibis.java": "package app.net;\n\nimport app.http.Get;\n\npublic class Ibis extends Near {}\n",
        f"{main}/net/Near.java": "package app.net;\npublic class Near {}\n",
        f"{main}/http/Get.java": "package app.http;\nimport static app.net.Ibis.a;\nimport app.net.Ibis;\n",
        f"{main}/Star.java": "package app;\nimport app.net.*;\nclass Star { Ibis a = new app.net.Ibis.Inner(); }\n",
        f"{test}/net/IbisTest.java": "package app.net;\n\nclass IbisTest { Ibis a; }\n",
    }
    references = moved(project, files | untouched, f"{main}/net/Ibis.java", f"{main}/http/")
    assert {path: project.text(path) for path in references["updated"]} == {
        f"{main}/http/Ibis.java": "package app.http;\n\nimport app.net.Near;\n\npublic class Ibis extends Near {}\n",
        f"{main}/http/Get.java": "package app.http;\nimport static app.http.Ibis.a;\n",
        f"{main}/Star.java": "package app;\nimport app.http.Ibis;\nimport app.net.*;\n"
        "class Star { Ibis a = new app.http.Ibis.Inner(); }\n",
        f"{test}/net/IbisTest.java": "package app.net;\n\nimport app.http.Ibis;\n\nclass IbisTest { Ibis a; }\n",
    }
    assert references["doubts"] == []


def test_what_is_private_to_a_java_package_is_named_if_a_neighbour_uses_it(project):
    ibis = "package a;\npublic class Ibis { int wing, tail; public interface Call { void cry(); }\n"
    ibis += "public void fly(Way way) {}\ninterface Way {} }\n"
    files = {
        "a/Ibis.java": ibis,
        "a/User.java": "package a;\nclass User { int a(Ibis b) { b.fly(); cry(); return b.wing; } }\n",
    }
    project.write(files)
    reply = project.client().call("move", source="a/Ibis.java", target="b/")
    assert any(each["path"] == "b/Ibis.java" and each["ranges"][-1][1] == 4 for each in reply["shown"])
    (doubt,) = reply["references"]["doubts"]
    assert doubt.endswith(": `Ibis.Way`, `Ibis.wing`")


def test_kotlin_and_java_follow_each_other(project):
    files = {
        "a/Ibis.java": "package a;\npublic class Ibis { int a = TextKt.wrap(wrap()); }\n",
        "a/text.kt": "package a\nfun wrap(bird: Ibis) = 1\n",
        "User.kt": "import a.Ibis\n",
        "User.java": "import a.TextKt;\n",
    }
    moved(project, files, "a/Ibis.java", "b/")
    moved(project, {}, "a/text.kt", "c/Words.kt")
    assert [project.text(path) for path in ("b/Ibis.java", "c/Words.kt", "User.kt", "User.java")] == [
        "package b;\n\nimport c.WordsKt;\npublic class Ibis { int a = WordsKt.wrap(wrap()); }\n",
        "package c\n\nimport b.Ibis\nfun wrap(bird: Ibis) = 1\n",
        "import b.Ibis\n",
        "import c.WordsKt;\n",
    ]


def test_each_way_to_name_what_a_kotlin_file_defines_follows_it(project):
    ibis = """class Ibis(val wing: Int) { fun fly() = glide(helper()) }
        fun <T : Comparable<T>> List<T>?.peck() = 1
        const val MAX = 1
        private val secret = 1
        fun glide(a: Int) = 1"""
    # Each file's package and code, and the imports that it had and gets.
    cases = [
        ("app.net", "fun glide() = 1; val a = listOf(1).peck()", "", "app.http.peck"),
        ("app.net", 'val b = "${f("}") + Ibis(1)} $MAX"', "", "app.http.Ibis app.http.MAX"),
        ("app.net", "val c = 0..MAX", "", "app.http.MAX"),
        ("app.net", 'fun d(peck: Int) = wing + secret + fly() + "Ibis \\$MAX" /* /* */ Ibis */', "", ""),
        (
            "app",
            "val e = Bird(glide())",
            "app.net.Ibis@as@Bird app.net.glide",
            "app.http.Ibis@as@Bird app.http.glide app.net.glide",
        ),
        ("app", "val f = MAX", "app.net.*", "app.http.MAX app.net.*"),
        ("app.http", "val g = Ibis(1)", "app.net.Ibis", ""),
    ]

    def kotlin(package, code, imports):
        lines = "".join(f"import {each.replace('@', ' ')}\n" for each in imports.split())
        return f"package {package}\n\n{lines}{lines[-1:]}{code}\n"

    # The folders leave out `app`.
    main = "src/main/kotlin"
    files = {f"{main}/U{n}.kt": kotlin(package, code, old) for n, (package, code, old, _) in enumerate(cases)}
    files[f"{main}/net/Ibis.kt"] = "\ufeff" + kotlin("app.net", ibis, "").replace("\n", "\r\n")
    files[f"{main}/Far.kt"] = kotlin("app", "val h = app.net.Ibis(app.net.MAX)", "")
    files["src/test/kotlin/Kit.kt"] = kotlin("app.net", "fun helper() = 1", "")
    assert moved(project, files, f"{main}/net/Ibis.kt", f"{main}/http/Birds.kt")["complete"]
    for n, (package, code, _, new) in enumerate(cases):
        assert project.text(f"{main}/U{n}.kt") == kotlin(package, code, new)
    assert project.text(f"{main}/Far.kt") == kotlin("app", "val h = app.http.Ibis(app.http.MAX)", "")
    expected = "\ufeff" + kotlin("app.http", ibis, "app.net.glide").replace("\n", "\r\n")
    assert (project.root / main / "http/Birds.kt").read_bytes() == expected.encode()


def test_a_name_that_the_new_package_has_already_is_a_doubt(project):
    files = {"a/Ibis.kt": "package a\nclass Ibis\n", "b/Birds.kt": "package b\nclass Ibis\n"}
    assert "`Ibis`" in moved(project, files, "a/Ibis.kt", "b/")["doubts"][0]


def test_what_no_kotlin_import_mends_is_a_doubt(project):
    files = {"a/Bird.kt": "package a\nsealed class Bird\n", "a/Ibis.kt": "package a\nclass Ibis : Bird()\n"}
    assert "`sealed Bird`" in moved(project, files, "a/Ibis.kt", "b/")["doubts"][0]


@pytest.mark.parametrize(("source", "target", "package"), [("src/a/b", "src/c", "c"), ("src", "lib/java", "a.b")])
def test_a_java_folder_takes_its_package_along_unless_it_is_the_source_folder(project, source, target, package):
    user = "import {}.*;\nclass User extends One {{}}\n"
    files = {f"src/a/b/{name}.java": f"package a.b;\npublic class {name} {{ One a; }}\n" for name in ("One", "Two")}
    references = moved(project, files | {"User.java": user.format("a.b")}, source, target)
    assert (project.text("User.java"), references["doubts"]) == (user.format(package), [])
    assert len(references["updated"]) == (3 if package == "c" else 0)


def test_another_project_with_a_class_of_the_same_full_name_is_left_alone(project):
    files = {"composer.json": COMPOSER, "src/Net/Ibis.php": IBIS, "user.php": php("App", r"use App\Net\Ibis;")}
    both = {f"{folder}/{path}": text for folder in "ab" for path, text in files.items()}
    references = moved(project, both, "a/src/Net/Ibis.php", "a/src/Http/Runner.php")
    assert references["updated"] == ["a/src/Http/Runner.php", "a/user.php"]
    assert "b/src/Net/Ibis.php" in references["doubts"][0]


def test_what_a_php_move_cannot_follow_is_named(project):
    files = {
        "composer.json": COMPOSER,
        "src/Net/Ibis.php": IBIS
        + "require __DIR__ . '/table.php';\necho __NAMESPACE__;\necho __DIR__ . '/../x.php';\n",
        "src/Net/table.php": "<?php\n",
        "src/x.php": "<?php\n",
        "two.php": "<?php\nnamespace A {}\nnamespace App\\Net { new Ibis; }\n",
    }
    references = moved(project, files, "src/Net/Ibis.php", "src/Http/")
    assert references["leftovers"] == [{"path": "src/Http/Ibis.php", "line": line} for line in (5, 6)]
    assert "two.php" in references["doubts"][0]


def test_a_shortened_reply_accounts_for_every_file(project):
    users = {f"u{number:02}.php": php("App", r"use App\Net\Ibis;") for number in range(18)}
    near = {"src/Http/Near.php": php(r"App\Http", r"use App\Net\Ibis;")}
    project.write({"composer.json": COMPOSER, "src/Net/Ibis.php": IBIS} | users | near)
    text = project.client().call("move", source="src/Net/Ibis.php", target="src/Http/")["text"]
    assert [path for path in users | near if path not in text] == []
    assert text.count("use App") < len(users)
    assert "removed" in text
