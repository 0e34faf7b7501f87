"""The gateway behind `askfirst mcp`. Its public interface is that command and the keys in `_meta`."""
