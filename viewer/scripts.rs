concat!(include_str!("src/main.js"))
