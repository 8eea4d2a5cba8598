for (const experiment of document.querySelectorAll(".experiment")) {
  const inputs = [...experiment.querySelectorAll("input")];
  const frames = [...experiment.querySelectorAll("[data-step]")];
  const output = experiment.querySelector("output");
  experiment.addEventListener("input", ({ target }) => {
    // A slider gives its place, and tick boxes the digits of a binary number.
    const ticks = inputs.reduce((number, box) => 2 * number + box.checked, 0);
    const chosen = frames[output ? target.valueAsNumber : ticks];
    for (const frame of frames) frame.hidden = frame !== chosen;
    if (output) output.value = target.ariaValueText = chosen.dataset.step;
  });
}
