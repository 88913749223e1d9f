// Says at once that a choice of files is past a limit, where the server could only say so after the upload.
"use strict";

const MOST_FILES = 90;

for (const input of document.querySelectorAll("input[data-most]")) {
  input.addEventListener("change", () => {
    const large = [...input.files].find((file) => file.size > input.dataset.most);
    let problem = "";
    if (large) problem = `${large.name} is larger than the limit of ${input.dataset.most / 1e6} MB.`;
    if (input.files.length > MOST_FILES) problem = `Put more than ${MOST_FILES} files into one zip file.`;
    input.setCustomValidity(problem);
    input.reportValidity();
  });
}
