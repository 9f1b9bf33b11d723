// Words each time in the reader's own zone and language.

const WITH_DATE = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
const PRECISE = new Intl.DateTimeFormat(undefined, { timeStyle: "medium" });

const worded = new WeakMap();

function wordTimes() {
  for (const time of document.querySelectorAll("time")) {
    if (worded.get(time) === time.dateTime) continue;
    worded.set(time, time.dateTime);
    time.textContent = (time.hasAttribute("data-precise") ? PRECISE : WITH_DATE).format(new Date(time.dateTime));
  }
}

document.addEventListener("htmx:after:swap", wordTimes);
wordTimes();
