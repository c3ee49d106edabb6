use nom::number::complete::double;
use nom::IResult;

#[test]
fn readings_are_parsed() {
    for text in ["2.5", "-40 degrees", "6e3", "inf", "warm"].iter() {
        let reading: IResult<&str, f64> = double(*text);
        println!("OUT {:?} => {:?}", text, reading.ok());
    }
}
