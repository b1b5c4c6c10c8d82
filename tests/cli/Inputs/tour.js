// Uses report.html as a reader would, and says what it shows. report_page.test has what to expect.
{
  const all = selector => [...document.querySelectorAll(selector)];
  const one = selector => document.querySelector(selector);
  const texts = selector => all(selector).map(element => element.textContent);
  const click = element => element.dispatchEvent(new MouseEvent("click", { bubbles: true }));
  const press = (element, key) => element.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
  const selected = () => one(".point[aria-checked=true]").ariaLabel;

  say("rows:", all("#table tbody tr").length);
  say("points on the front:", all(".point:not(.dominated)").length);
  say("picked:", all(".point.picked").length);
  say("axes:", texts(".chart .title").join(" / "));
  say("from the fragment:", selected());
  say("sections:", all(".section").length);

  click(all(".point.pipeline:not(.dominated)").at(-1));
  say("clicked:", selected());
  say("fragment:", location.hash);
  say("row:", one("tr[aria-selected=true] th").textContent);
  say("boxes:", texts(".box .name").join(", "));
  say("lanes:", all(".lane").length, "at work:", all(".lane:has(path.activity-1)").length);
  say("legend:", texts("#timeline .legend li").join(", "));
  say("parspec:", one("#parspec").textContent);
  say("command:", one("#command").textContent);
  for (const line of all(".source .owned"))
    say(`line ${line.dataset.number}:`, JSON.stringify(line.firstChild.textContent));
  all(".fold").forEach(click);
  say("unfolded:", JSON.stringify(one(".source code").textContent));
  say("elements from the source:", all("#escaped").length);

  const ticks = () => texts(".lanes text").join();
  press(one(".lanes"), "0");
  const whole = ticks();
  press(one(".lanes"), "+");
  say("zooms:", ticks() !== whole);
  press(one(".lanes"), "0");
  say("zooms back:", ticks() === whole);

  click(one("#table th[aria-sort] button"));
  say("slowest first:", one("#table tbody th").textContent);
  one("tr[aria-selected=true]").focus();
  press(document.activeElement, "Home");
  say("after Home:", selected());
  say("focus:", document.activeElement.firstChild.textContent);
  say("leftovers:", texts(".leftover summary").join("; "));

  const select = one("#plot select");
  for (const { value } of select.options) {
    select.value = value;
    select.dispatchEvent(new Event("change"));
    if (/NaN|undefined/.test(one("#front").innerHTML)) say("FAILED: the plot by", value);
  }
  for (const selector of [".point.picked", ".point.dominated"]) {
    all(selector).slice(0, 1).forEach(click);
    if (/NaN|undefined/.test(one("#plan").innerHTML)) say("FAILED:", selected());
  }
  say("done");
}
