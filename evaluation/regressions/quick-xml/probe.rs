use quick_xml::events::Event;
use quick_xml::Reader;
use std::io::BufReader;

fn events(xml: &str) -> Vec<String> {
    let mut reader = Reader::from_reader(BufReader::with_capacity(16, xml.as_bytes()));
    let mut seen = Vec::new();
    loop {
        let mut buffer = Vec::new();
        match reader.read_event_into(&mut buffer) {
            Ok(Event::Eof) => return seen,
            Ok(Event::Start(e)) => seen.push(format!("start {}", String::from_utf8_lossy(&e))),
            Ok(Event::End(e)) => seen.push(format!("end {}", String::from_utf8_lossy(&e))),
            Ok(Event::Text(e)) => seen.push(format!("text {}", String::from_utf8_lossy(&e))),
            Ok(_) => seen.push("other".to_string()),
            Err(error) => {
                seen.push(format!("error {}", error));
                return seen;
            }
        }
    }
}

#[test]
fn documents_are_streamed() {
    let documents = [
        "<city>Oslo</city>",
        "<city>Rio de Janeiro</city>",
        "<map><pin/></map>",
        "<city>Copenhagen</city>",
        "<p>one<b>two</b></p>",
    ];
    for xml in documents {
        println!("OUT {:?} => {:?}", xml, events(xml));
    }
}
