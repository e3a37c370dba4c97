use super::*;

/// With a letter for each addition, and no white space.
fn outline(source: &str) -> String {
    let mut code = Cell::new(source).unwrap().code;
    for (addition, letter) in [(BEGIN, "B"), (CHECK, "C"), (SHOW[0], "<"), (SHOW[1], ">"), (FINISH, "F")] {
        code = code.replace(addition, letter);
    }
    code.split_whitespace().collect()
}

#[test]
fn the_last_expression_is_shown() {
    assert_eq!(outline(":dep a\n// 手\nlet x = \"手\"; x.len()? // done"), ":depa//手Bletx=\"手\";<x.len()?>//doneF");
    assert_eq!(outline("vec![1]"), "B<vec![1]>F");
    assert_eq!(outline("x;"), "Bx;F");
    assert_eq!(outline("#![allow(x)]\nfn f() {} f()"), "#![allow(x)]fnf(){}B<f()>F");
}

#[test]
fn only_a_type_that_is_not_written_out_needs_the_analyser() {
    for (source, needs) in
        [("let a: u8 = 1; let _ = a; { let b = a; }", false), ("let a = 1;", true), ("let a: Vec<_> = b;", true)]
    {
        assert_eq!(Cell::new(source).unwrap().needs_inference, needs, "{source}");
    }
    assert_eq!(
        outline("let (a, mut b): (u8, B<u8>) = c;"),
        "Blet(a,mutb):(u8,B<u8>)=c;leta:u8=a;//lab_cellletmutb:B<u8>=b;//lab_cellF"
    );
}

#[test]
fn items_and_commands_alone_do_not_run() {
    for source in ["use a::*;\nstruct A;", ":vars", "!ls", ""] {
        assert!(!Cell::new(source).unwrap().runs, "{source}");
    }
}

#[test]
fn loops_look_for_interrupt_unless_they_are_tight_or_constant() {
    assert_eq!(outline("for i in a { for j in b { x += j; } }"), "Bforiina{Cforjinb{x+=j;}}F");
    assert_eq!(outline("fn f() { for i in a { g(i) } while b {} }"), "fnf(){foriina{Cg(i)}whileb{C}}");
    assert_eq!(outline("const fn f() { loop {} } const A: u8 = loop {};"), "constfnf(){loop{}}constA:u8=loop{};");
}

#[test]
fn lines_lead_back_to_the_users() {
    let cell = Cell::new(":dep a\nlet (a, mut b) = c;\nloop { d\n}").unwrap();
    let line_of = |text| cell.users_line(1 + cell.code.lines().position(|line| line.contains(text)).unwrap());
    assert_eq!([line_of("= c"), line_of("loop"), line_of(" d"), line_of("check")], [Some(2), Some(3), Some(3), None]);
    assert_eq!((cell.variables, cell.commands), (vec!["a".into(), "b".into()], vec![":dep a".into()]));
}

#[test]
fn an_open_bracket_is_found() {
    assert_eq!(Cell::new("// a\nlet x = f(1;\n").err(), Some(Unbalanced { line: 2, column: 9 }));
}

/// `FUZZ_ROUNDS` makes it run for longer.
#[test]
fn a_mistyped_cell_is_refused_or_keeps_its_lines() {
    let source = ":dep a\n/// é\nfn f(x: &[u8]) -> u8 { for y in x { while g(y) { 'a: loop { break 'a; } } } 0 }\n\
        struct A<T>(T);\nlet (mut s, t): (A<u8>, _) = (A(r#\"九\"#.len()), '\\'');\n/* c */ s.0 += f(&[1])?; t";
    let (letters, mut state): (Vec<char>, u64) = (source.chars().collect(), 17);
    let mut below = |limit: usize| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 33) as usize % limit
    };
    let mut outcomes = [0; 2];
    for _ in 0..std::env::var("FUZZ_ROUNDS").map_or(2000, |rounds| rounds.parse().unwrap()) {
        let mut typed = letters.clone();
        for _ in 0..=below(3) {
            let (place, copied) = (below(typed.len() - 2), below(letters.len() - 3));
            typed.splice(place..place + below(3), letters[copied..copied + below(4)].iter().copied());
        }
        let typed = String::from_iter(typed);
        let cell = Cell::new(&typed);
        if let Ok(cell) = &cell {
            let lines = Vec::from_iter((1..=cell.code.lines().count()).filter_map(|line| cell.users_line(line)));
            assert!(lines.is_sorted() && lines.last() <= Some(&typed.split('\n').count()), "{typed}");
        }
        outcomes[usize::from(cell.is_ok())] += 1;
    }
    assert!(outcomes.iter().all(|&count| count > 100), "{outcomes:?}");
}
