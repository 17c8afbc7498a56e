package githubtest

import (
	"encoding/base64"
	"path"
)

// getContents gives one file of the default branch.
func (r *Repo) getContents(c *call) reply {
	file := c.PathValue("path")
	content, err := r.command("cat-file", "blob", Main+":"+file).Output()
	if err != nil {
		return notFound()
	}
	self, page := r.apiURL()+"/contents/"+file, r.htmlURL()+"/blob/"+Main+"/"+file
	id := r.git("rev-parse", Main+":"+file)
	blob := r.apiURL() + "/git/blobs/" + id
	return ok(object{
		"type": "file", "encoding": "base64", "content": base64.StdEncoding.EncodeToString(content), "size": len(content),
		"name": path.Base(file), "path": file, "sha": id, "url": self, "git_url": blob, "html_url": page, "download_url": nil,
		"_links": object{"self": self, "git": blob, "html": page},
	})
}
