#[test]
fn a_silent_api_raises_the_alert() -> stepdrill::Result<()> {
    let trace = stepdrill::Drill::open("workflows-under-test/retry-dies-early/fixed.yml")?
        .fail("curl@trigger", "hang")
        .set("secrets.API_KEY", "not-the-real-secret")
        .run()?;
    trace.assert().failure().ran("Alert");
    trace.assert().step("trigger")
        .outcome(stepdrill::Conclusion::Failure)
        .exit_code(1)
        .makes_advertised_attempts()
        .within("16m");
    Ok(())
}
