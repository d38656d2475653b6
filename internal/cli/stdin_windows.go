package cli

// pollStdin does nothing, since Windows cannot poll an anonymous pipe.
func (a *app) pollStdin() (restore func()) { return func() {} }
